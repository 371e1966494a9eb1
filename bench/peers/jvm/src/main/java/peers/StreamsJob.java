package peers;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorNode;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;

/** Kafka Streams: count locally, repartition only the counts, and sum them in memory, exactly once. */
public final class StreamsJob {
    private static final String HOOK = "commit-hook";

    private StreamsJob() {}

    public static void main(String[] args) throws Exception {
        Job.serve(args, StreamsJob::start);
    }

    private static AutoCloseable start(Job job) {
        StreamsBuilder builder = new StreamsBuilder();
        builder.addStateStore(new CommitHookBuilder());
        builder.stream(job.input(), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
            .process(() -> new Counter(job), HOOK)
            .repartition(Repartitioned.with(Serdes.String(), Serdes.ByteArray()).withNumberOfPartitions(1))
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
            // A commit happens outside any processor, so the hook steps into this one, as Streams' own caches do.
            var internal = (InternalProcessorContext<String, byte[]>) context;
            ProcessorNode<?, ?, ?, ?> node = internal.currentNode();
            context.<CommitHook>getStateStore(HOOK).beforeCommit = () -> {
                ProcessorNode<?, ?, ?, ?> outer = internal.currentNode();
                long now = context.currentSystemTimeMs();
                internal.setCurrentNode(node);
                internal.setRecordContext(new ProcessorRecordContext(now, -1, -1, null, new RecordHeaders()));
                tally.drain((key, counts) -> context.forward(new Record<>(key, counts, now)));
                internal.setCurrentNode(outer);
            };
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

    /**
     * Streams flushes caching stores inside the transaction that commits the input offsets. Posing as one keeps the
     * local counts exactly once without a store access for each record.
     */
    private static final class CommitHook implements StateStore, CachedStateStore<Void, Void> {
        Runnable beforeCommit = () -> {};

        @Override public void init(StateStoreContext context, StateStore root) { context.register(root, (key, value) -> {}); }
        @Override public void flushCache() { beforeCommit.run(); }
        @Override public String name() { return HOOK; }
        @Override public boolean persistent() { return false; }
        @Override public boolean isOpen() { return true; }
        @Override public boolean setFlushListener(CacheFlushListener<Void, Void> listener, boolean sendOldValues) { return false; }
        @Override public void clearCache() {}
        @Override public void close() {}
    }

    private static final class CommitHookBuilder implements StoreBuilder<CommitHook> {
        @Override public CommitHook build() { return new CommitHook(); }
        @Override public String name() { return HOOK; }
        @Override public boolean loggingEnabled() { return false; }
        @Override public Map<String, String> logConfig() { return Map.of(); }
        @Override public StoreBuilder<CommitHook> withCachingEnabled() { return this; }
        @Override public StoreBuilder<CommitHook> withCachingDisabled() { return this; }
        @Override public StoreBuilder<CommitHook> withLoggingEnabled(Map<String, String> config) { return this; }
        @Override public StoreBuilder<CommitHook> withLoggingDisabled() { return this; }
    }
}
