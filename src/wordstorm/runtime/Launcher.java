import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.storm.LocalCluster;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.shade.org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.storm.utils.Utils;

/**
 * Runs one topology on Storm's LocalCluster, with nothing listening beyond loopback.
 *
 * <p>Standard input brings two lines: the topology's configuration as JSON, and its Thrift bytes as
 * base64. When it closes, for whatever reason, this process and all its children end. Given any
 * argument, it only starts the cluster and ends, so that the JVM can archive the classes it loaded.
 */
public class Launcher {
    public static void main(String[] args) throws Exception {
        var lines = new CompletableFuture<List<String>>();
        if (args.length > 0) {
            start();
            end(0);
        }
        new Thread(() -> followInput(lines)).start();
        try {
            LocalCluster cluster = start();
            byte[] thrift = Base64.getDecoder().decode(lines.get().get(1));
            cluster.submitTopology(
                "wordstorm",
                Utils.parseJson(lines.get().get(0)),
                Utils.thriftDeserialize(StormTopology.class, thrift));
        } catch (Throwable error) {
            error.printStackTrace();
            end(1);
        }
    }

    private static LocalCluster start() throws Exception {
        // LocalCluster's own ZooKeeper would listen on every interface.
        var data = new File(System.getProperty("java.io.tmpdir"), "zookeeper");
        var loopback = new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0);
        var zookeeper = ServerCnxnFactory.createFactory(loopback, 0);
        zookeeper.startup(new ZooKeeperServer(data, data, 30_000));
        return new LocalCluster.Builder()
            .withSupervisors(1)
            .withPortsPerSupervisor(1)
            .withDaemonConf(Map.of(
                "storm.zookeeper.servers", List.of("127.0.0.1"),
                "storm.zookeeper.port", zookeeper.getLocalPort(),
                "storm.local.hostname", "localhost",
                "storm.metricstore.class", "org.apache.storm.metricstore.NoOpMetricStore",
                "topology.enable.message.timeouts", true,
                "worker.heartbeat.frequency.secs", 5,
                "nimbus.assignments.service.threads", 1,  // each polls ten times a second
                "supervisor.monitor.frequency.secs", 10))
            .build();
    }

    private static void followInput(CompletableFuture<List<String>> lines) {
        try (var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
            lines.complete(List.of(in.readLine(), in.readLine()));
            in.readLine();
        } catch (Exception closedEarly) {
            // Ending is the answer to this too.
        }
        end(0);
    }

    private static void end(int status) {
        ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
        Runtime.getRuntime().halt(status);
    }
}
