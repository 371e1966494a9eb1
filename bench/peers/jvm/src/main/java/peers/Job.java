package peers;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;

/** What one run reads and writes. The JVM outlives its runs, so that all but the first find their code compiled. */
record Job(String brokers, String kind, String format, String input, int records, String output) {
    /** As fresh as pacstream's default tick. */
    static final int COMMIT_MILLIS = 1000;
    /** The race is for CPU time, and a second thread would add clients and buffers. */
    static final int THREADS = Integer.getInteger("threads", 1);

    private static final AtomicBoolean reading = new AtomicBoolean();

    interface Engine {
        AutoCloseable start(Job job) throws Exception;
    }

    /** Starts a job for a line of standard input that has its input, its records and its output topic, and stops it at the next line. */
    static void serve(String[] args, Engine engine) throws Exception {
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = commands.readLine()) != null; ) {
            String[] words = line.split(" ");
            reading.set(false);
            try (AutoCloseable running = engine.start(new Job(args[0], args[1], args[2], words[0], Integer.parseInt(words[1]), words[2]))) {
                commands.readLine();
            }
            // The next job is not charged for this one's state, which Flink lets go of a moment after it has stopped.
            Thread.sleep(1000);
            System.gc();
            System.out.println("stopped");
        }
        System.exit(0);
    }

    boolean isAcross() {
        return kind.equals("across");
    }

    Workload workload() {
        return Workload.valueOf(kind.toUpperCase(Locale.ROOT));
    }

    /** The harness starts its clocks here, after the job's own start-up. */
    static void announceFirstRecord() {
        if (reading.compareAndSet(false, true)) {
            System.out.println("reading");
        }
    }

    static void fail(Throwable failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
    }

    static Properties consumerSettings() {
        Properties settings = new Properties();
        settings.setProperty("isolation.level", "read_committed");
        settings.setProperty("max.poll.records", System.getProperty("poll", "4000"));
        settings.setProperty("max.partition.fetch.bytes", System.getProperty("fetch"));
        settings.setProperty("receive.buffer.bytes", Integer.toString(4 << 20));
        return settings;
    }
}
