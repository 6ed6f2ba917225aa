import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.storm.LocalCluster;
import org.apache.storm.generated.StormTopology;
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
        // Storm exits when a component dies. Its own hooks take seconds, and save nothing.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> end(1)));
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
        int zookeeperPort = ZooKeeper.start();
        return new LocalCluster.Builder()
            .withSupervisors(1)
            .withPortsPerSupervisor(1)
            .withDaemonConf(Map.of(
                "storm.zookeeper.servers", List.of("127.0.0.1"),
                "storm.zookeeper.port", zookeeperPort,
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
