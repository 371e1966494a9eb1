package peers;

import java.util.Map;
import java.util.function.LongConsumer;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorNode;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;

/**
 * Streams flushes caching stores inside the transaction that commits the input offsets. Posing as one keeps what a
 * processor has gathered exactly once, without a store access for each record.
 */
final class StreamsCommitHook implements StateStore, CachedStateStore<Void, Void> {
    private final String name;
    private Runnable beforeCommit = () -> {};

    private StreamsCommitHook(String name) {
        this.name = name;
    }

    /** A commit happens outside any processor, so the hook steps into this one, as Streams' own caches do. Flush gets the time. */
    static void attach(ProcessorContext<?, ?> context, String name, LongConsumer flush) {
        var internal = (InternalProcessorContext<?, ?>) context;
        ProcessorNode<?, ?, ?, ?> node = internal.currentNode();
        context.<StreamsCommitHook>getStateStore(name).beforeCommit = () -> {
            ProcessorNode<?, ?, ?, ?> outer = internal.currentNode();
            long now = context.currentSystemTimeMs();
            internal.setCurrentNode(node);
            internal.setRecordContext(new ProcessorRecordContext(now, -1, -1, null, new RecordHeaders()));
            flush.accept(now);
            internal.setCurrentNode(outer);
        };
    }

    @Override public void init(StateStoreContext context, StateStore root) { context.register(root, (key, value) -> {}); }
    @Override public void flushCache() { beforeCommit.run(); }
    @Override public String name() { return name; }
    @Override public boolean persistent() { return false; }
    @Override public boolean isOpen() { return true; }
    @Override public boolean setFlushListener(CacheFlushListener<Void, Void> listener, boolean sendOldValues) { return false; }
    @Override public void clearCache() {}
    @Override public void close() {}

    record Builder(String name) implements StoreBuilder<StreamsCommitHook> {
        @Override public StreamsCommitHook build() { return new StreamsCommitHook(name); }
        @Override public boolean loggingEnabled() { return false; }
        @Override public Map<String, String> logConfig() { return Map.of(); }
        @Override public Builder withCachingEnabled() { return this; }
        @Override public Builder withCachingDisabled() { return this; }
        @Override public Builder withLoggingEnabled(Map<String, String> config) { return this; }
        @Override public Builder withLoggingDisabled() { return this; }
    }
}
