package peers;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/**
 * Kafka Streams across records: repartition 32 bytes for each order and payment, thousands to a message, and keep one entry
 * for each id in a store on the heap. Streams has no watermarks, so each message says how far its partition has come.
 */
final class StreamsAcross {
    private static final String STORE = "events", HOOK = "counts-hook";
    private static final int PARTITIONS = 4, EVENT_BYTES = 32, MESSAGE_BYTES = 64 << 10;

    private StreamsAcross() {}

    static AutoCloseable start(Job job) throws Exception {
        List<String> topics = List.of(job.input().split(","));
        int[] partitions;
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", job.brokers()))) {
            var described = admin.describeTopics(topics).allTopicNames().get();
            partitions = topics.stream().mapToInt(topic -> described.get(topic).partitions().size()).toArray();
        }
        StreamsBuilder builder = new StreamsBuilder();
        // The other store on the heap is a tree. This one is a hash table, made large enough at once to evict nothing.
        int mostIds = job.records() / PARTITIONS * 5 / 4 + 1000;
        builder.addStateStore(Stores.keyValueStoreBuilder(Stores.lruMap(STORE, mostIds), Serdes.Bytes(), Serdes.ByteArray()));
        builder.addStateStore(new StreamsCommitHook.Builder(HOOK));
        KStream<String, byte[]> counts = events(builder, topics.get(0), Across.ORDER, 0)
            .merge(events(builder, topics.get(1), Across.PAYMENT, partitions[0]))
            .repartition(Repartitioned.with(Serdes.Integer(), Serdes.ByteArray()).withNumberOfPartitions(PARTITIONS)
                .withStreamPartitioner((topic, partition, message, all) -> Optional.of(Set.of(partition))))
            .process(() -> new Judge(partitions[0] + partitions[1]), STORE, HOOK);
        return StreamsJob.publish(job, builder, Map.of(
            StreamsConfig.producerPrefix("batch.size"), 512 << 10,
            StreamsConfig.producerPrefix("transaction.timeout.ms"), 600_000,
            StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 0), counts);
    }

    private static KStream<Integer, byte[]> events(StreamsBuilder builder, String topic, int kind, int firstOrigin) {
        String hook = "events-hook-" + kind;
        builder.addStateStore(new StreamsCommitHook.Builder(hook));
        return builder.stream(topic, Consumed.with(Serdes.ByteArray(), Serdes.ByteArray())).process(() -> new Splitter(hook, kind, firstOrigin), hook);
    }

    /** A message is events, and then the number of their input partition and its latest time. */
    private static final class Splitter implements Processor<byte[], byte[], Integer, byte[]> {
        private final EventReader reader = new EventReader();
        private final ByteBuffer[] unsent = new ByteBuffer[PARTITIONS];
        private final String hook;
        private final int kind, firstOrigin;
        private ProcessorContext<Integer, byte[]> context;
        private long front;

        Splitter(String hook, int kind, int firstOrigin) {
            this.hook = hook;
            this.kind = kind;
            this.firstOrigin = firstOrigin;
            Arrays.setAll(unsent, partition -> ByteBuffer.allocate(MESSAGE_BYTES));
        }

        @Override
        public void init(ProcessorContext<Integer, byte[]> context) {
            this.context = context;
            StreamsCommitHook.attach(context, hook, now -> {
                for (int partition = 0; partition < PARTITIONS && front > 0; partition++) {
                    send(partition, now);
                }
            });
        }

        @Override
        public void process(Record<byte[], byte[]> record) {
            if (front == 0) {
                Job.announceFirstRecord();
            }
            reader.read(record.value());
            front = Math.max(front, reader.time);
            int partition = Math.floorMod(reader.low, PARTITIONS);
            unsent[partition].putLong(reader.high).putLong(reader.low).putLong(Across.stamp(reader.time, kind)).putLong(reader.cents);
            if (unsent[partition].remaining() < 2 * EVENT_BYTES) {
                send(partition, record.timestamp());
            }
        }

        private void send(int partition, long now) {
            ByteBuffer message = unsent[partition].putInt(firstOrigin + context.taskId().partition()).putLong(front);
            context.forward(new Record<>(partition, Arrays.copyOf(message.array(), message.position()), now));
            message.clear();
        }
    }

    /** Each write to the store is a message of its changelog, so judging writes only the time that it has reached. */
    private static final class Judge extends Across implements Processor<Integer, byte[], String, byte[]> {
        private static final Bytes JUDGED_UNTIL = Bytes.wrap(new byte[1]);

        private final long[] fronts;
        private KeyValueStore<Bytes, byte[]> store;
        private Bytes id;

        Judge(int origins) {
            fronts = new long[origins];
        }

        @Override
        public void init(ProcessorContext<String, byte[]> context) {
            store = context.getStateStore(STORE);
            long[] stored = unpack(store.get(JUDGED_UNTIL));
            judgedUntil = stored == null ? 0 : stored[0];
            try (var all = store.all()) {
                all.forEachRemaining(entry -> {
                    if (!entry.key.equals(JUDGED_UNTIL)) {
                        ByteBuffer key = ByteBuffer.wrap(entry.key.get());
                        recover(key.getLong(), key.getLong(), unpack(entry.value));
                    }
                });
            }
            StreamsCommitHook.attach(context, HOOK, now -> drain((key, counts) -> context.forward(new Record<>(key, counts, now))));
        }

        @Override
        public void process(Record<Integer, byte[]> record) {
            ByteBuffer message = ByteBuffer.wrap(record.value());
            try {
                while (message.remaining() >= EVENT_BYTES) {
                    long[] events = add(message.getLong(), message.getLong(), message.getLong(), message.getLong());
                    store.put(id, pack(events));
                }
                fronts[message.getInt()] = message.getLong();
                advance(Arrays.stream(fronts).min().orElseThrow() - LATENESS);
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
            store.put(JUDGED_UNTIL, pack(new long[] {judgedUntil}));
        }

        @Override
        long[] get(long high, long low) {
            id = Bytes.wrap(ByteBuffer.allocate(16).putLong(high).putLong(low).array());
            return unpack(store.get(id));
        }

        @Override
        void judged(long[] events) {}

        @Override
        void sweep() {
            try (var all = store.all()) {
                all.forEachRemaining(entry -> {
                    long[] events = unpack(entry.value), kept = entry.key.equals(JUDGED_UNTIL) ? events : unexpired(events);
                    if (kept != events) {
                        store.put(entry.key, kept == null ? null : pack(kept));
                    }
                });
            }
        }

        private static byte[] pack(long[] events) {
            ByteBuffer bytes = ByteBuffer.allocate(events.length * Long.BYTES);
            for (long word : events) {
                bytes.putLong(word);
            }
            return bytes.array();
        }

        private static long[] unpack(byte[] stored) {
            if (stored == null) {
                return null;
            }
            ByteBuffer bytes = ByteBuffer.wrap(stored);
            long[] events = new long[stored.length / Long.BYTES];
            for (int i = 0; i < events.length; i++) {
                events[i] = bytes.getLong();
            }
            return events;
        }
    }
}
