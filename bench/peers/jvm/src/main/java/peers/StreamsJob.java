package peers;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.Stores;

/** Kafka Streams: count locally, repartition only the counts, and sum them in memory, exactly once. */
public final class StreamsJob {
    private static final String HOOK = "commit-hook";

    private StreamsJob() {}

    public static void main(String[] args) throws Exception {
        Job.serve(args, job -> job.isAcross() ? StreamsAcross.start(job) : start(job));
    }

    private static AutoCloseable start(Job job) {
        StreamsBuilder builder = new StreamsBuilder();
        builder.addStateStore(new StreamsCommitHook.Builder(HOOK));
        return publish(job, builder, Map.of(),
            builder.stream(job.input(), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray())).process(() -> new Counter(job), HOOK));
    }

    /** Sums the counts into the output topic, and starts the job. */
    static AutoCloseable publish(Job job, StreamsBuilder builder, Map<String, Object> overrides, KStream<String, byte[]> parts) {
        parts.repartition(Repartitioned.with(Serdes.String(), Serdes.ByteArray()).withNumberOfPartitions(1))
            .groupByKey(Grouped.with(Serdes.String(), Serdes.ByteArray()))
            .reduce(Tally::sum, Materialized.as(Stores.inMemoryKeyValueStore("totals")))
            .toStream()
            .to(job.output());

        Properties settings = new Properties();
        Job.consumerSettings().forEach((key, value) -> settings.put(StreamsConfig.consumerPrefix((String) key), value));
        settings.put(StreamsConfig.APPLICATION_ID_CONFIG, job.output());
        settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, job.brokers());
        settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
        settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, Job.COMMIT_MILLIS);
        settings.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, Job.THREADS);
        // Pausing a partition whose buffer is full, or waiting for an idle one, would only cost time.
        settings.put("buffered.records.per.partition", 100_000);
        settings.put(StreamsConfig.MAX_TASK_IDLE_MS_CONFIG, StreamsConfig.MAX_TASK_IDLE_MS_DISABLED);
        settings.putAll(overrides);
        KafkaStreams streams = new KafkaStreams(builder.build(), new StreamsConfig(settings));
        streams.setUncaughtExceptionHandler(failure -> {
            Job.fail(failure);
            return null;
        });
        streams.start();
        return () -> streams.close(Duration.ofMinutes(1));
    }

    private static final class Counter implements Processor<byte[], byte[], String, byte[]> {
        private final Tally tally;
        private final Reader reader;

        Counter(Job job) {
            tally = new Tally(job.workload());
            reader = job.workload().reader(job.format());
        }

        @Override
        public void init(ProcessorContext<String, byte[]> context) {
            StreamsCommitHook.attach(context, HOOK, now -> tally.drain((key, counts) -> context.forward(new Record<>(key, counts, now))));
        }

        @Override
        public void process(Record<byte[], byte[]> record) {
            try {
                tally.add(reader.read(record.value()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
