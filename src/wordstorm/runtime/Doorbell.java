import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.storm.hooks.BaseTaskHook;
import org.apache.storm.hooks.info.EmitInfo;
import org.apache.storm.policy.IWaitStrategy;

/**
 * Lets idle bolts sleep until something is emitted.
 *
 * <p>Storm's own strategies poll at a fixed rate, which trades delay against idle processor time.
 * In one JVM every emit can wake the sleepers instead. They still poll, slowly, for Storm's own
 * ticks, so a missed ring costs only time.
 */
public class Doorbell extends BaseTaskHook implements IWaitStrategy {
    private static final long ALERT_NANOS = 3_000_000;
    private static final long SHORT_NANOS = 300_000;
    private static final long LONG_NANOS = 100_000_000;
    private static final Set<Thread> SLEEPERS = ConcurrentHashMap.newKeySet();
    private static volatile long rungAt = System.nanoTime();

    @Override
    public void emit(EmitInfo info) {
        rungAt = System.nanoTime();
        SLEEPERS.forEach(LockSupport::unpark);
    }

    @Override
    public void prepare(Map<String, Object> conf, WaitSituation situation) {}

    @Override
    public int idle(int rounds) {
        SLEEPERS.add(Thread.currentThread());
        // The bell rings just before the tuple is queued, so a sleeper stays alert for a moment.
        LockSupport.parkNanos(System.nanoTime() - rungAt < ALERT_NANOS ? SHORT_NANOS : LONG_NANOS);
        return rounds + 1;
    }
}
