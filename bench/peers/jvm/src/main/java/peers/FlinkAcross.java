package peers;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.base.array.LongPrimitiveArraySerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.typeutils.ValueTypeInfo;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.runtime.state.KeyedStateFunction;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.CopyableValue;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Flink across records: shuffle 32 bytes for each order and payment, and keep one entry of keyed state for each id on the heap. */
public final class FlinkAcross {
    /** A checkpoint writes the whole heap state, so there is one a minute for ten million orders, which is about one a run. */
    private static final int ORDERS_PER_CHECKPOINT_MILLI = 10_000_000 / 60_000;

    private FlinkAcross() {}

    static AutoCloseable start(Job job) throws Exception {
        String interval = Math.max(job.records() / ORDERS_PER_CHECKPOINT_MILLI, Job.COMMIT_MILLIS) + "ms";
        StreamExecutionEnvironment env = FlinkJob.environment(Map.of(
            "state.backend.type", "hashmap",
            "execution.checkpointing.interval", interval,
            "execution.checkpointing.min-pause", interval, // or the first would come at a random moment
            "execution.checkpointing.storage", "filesystem",
            "execution.checkpointing.dir", Files.createTempDirectory("checkpoints").toUri().toString(),
            "taskmanager.memory.segment-size", "256kb",
            "taskmanager.memory.network.min", "16mb",
            "taskmanager.memory.network.max", "16mb"));
        WatermarkStrategy<Event> watermarks = WatermarkStrategy.<Event>forBoundedOutOfOrderness(Duration.ofMillis(Across.LATENESS))
            .withTimestampAssigner((event, kafkaTime) -> Across.time(event.stamp));
        return FlinkJob.publish(job, env.fromSource(FlinkJob.source(job, new Deserializer(job.input().split(",")[1])), watermarks, "events")
            .keyBy(event -> new Id(event.high, event.low), new ValueTypeInfo<>(Id.class))
            .transform("judge", FlinkJob.COUNTS, new Judge()));
    }

    /** Values write themselves, where a POJO would go through reflection. */
    public static final class Id implements CopyableValue<Id> {
        long high, low;

        public Id() {}

        Id(long high, long low) {
            this.high = high;
            this.low = low;
        }

        @Override public int hashCode() { return Long.hashCode(high ^ low); }
        @Override public boolean equals(Object other) { return other instanceof Id id && id.high == high && id.low == low; }
        @Override public int getBinaryLength() { return 16; }
        @Override public void write(DataOutputView out) throws IOException { out.writeLong(high); out.writeLong(low); }
        @Override public void read(DataInputView in) throws IOException { high = in.readLong(); low = in.readLong(); }
        @Override public void copyTo(Id to) { to.high = high; to.low = low; }
        @Override public Id copy() { return new Id(high, low); }
        @Override public void copy(DataInputView in, DataOutputView out) throws IOException { out.write(in, getBinaryLength()); }
    }

    public static final class Event implements CopyableValue<Event> {
        long high, low, stamp, cents;

        @Override public int getBinaryLength() { return 32; }
        @Override public void write(DataOutputView out) throws IOException { out.writeLong(high); out.writeLong(low); out.writeLong(stamp); out.writeLong(cents); }
        @Override public void read(DataInputView in) throws IOException { high = in.readLong(); low = in.readLong(); stamp = in.readLong(); cents = in.readLong(); }
        @Override public void copyTo(Event to) { to.high = high; to.low = low; to.stamp = stamp; to.cents = cents; }
        @Override public Event copy() { Event copy = new Event(); copyTo(copy); return copy; }
        @Override public void copy(DataInputView in, DataOutputView out) throws IOException { out.write(in, getBinaryLength()); }
    }

    private static final class Deserializer implements KafkaRecordDeserializationSchema<Event> {
        private final String payments;
        private transient EventReader reader;
        private transient Event event;

        Deserializer(String payments) {
            this.payments = payments;
        }

        @Override
        public void open(DeserializationSchema.InitializationContext context) {
            reader = new EventReader();
        }

        @Override
        public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<Event> out) {
            if (event == null) {
                Job.announceFirstRecord();
                event = new Event();
            }
            reader.read(record.value());
            event.high = reader.high;
            event.low = reader.low;
            event.stamp = Across.stamp(reader.time, record.topic().equals(payments) ? Across.PAYMENT : Across.ORDER);
            event.cents = reader.cents;
            out.collect(event);
        }

        @Override
        public TypeInformation<Event> getProducedType() {
            return new ValueTypeInfo<>(Event.class);
        }
    }

    private static final class Judge extends AbstractStreamOperator<Tuple2<String, byte[]>>
            implements OneInputStreamOperator<Event, Tuple2<String, byte[]>> {
        private final ValueStateDescriptor<long[]> descriptor = new ValueStateDescriptor<>("events", LongPrimitiveArraySerializer.INSTANCE);
        private transient ValueState<long[]> state;
        private transient Across across;
        private transient boolean judging;

        @Override
        public void open() throws Exception {
            state = getPartitionedState(descriptor);
            across = new Across() {
                @Override
                long[] get(long high, long low) throws IOException {
                    if (judging) {
                        setCurrentKey(new Id(high, low));
                    }
                    return state.value();
                }

                /** An order that has been judged leaves only itself behind. */
                @Override
                void judged(long[] events) throws IOException {
                    if (events.length == 4 && kind(events[0]) + kind(events[2]) == JUDGED_ORDER + PAYMENT) {
                        int order = kind(events[0]) == PAYMENT ? 2 : 0;
                        if (time(events[2 - order]) <= time(events[order]) + DEADLINE) {
                            state.update(new long[] {events[order], events[order + 1]});
                        }
                    }
                }

                @Override
                void sweep() throws Exception {
                    each((id, entry) -> entry.update(unexpired(entry.value())));
                }
            };
            each((id, entry) -> across.recover(id.high, id.low, entry.value()));
        }

        private void each(KeyedStateFunction<Id, ValueState<long[]>> visit) throws Exception {
            this.<Id>getKeyedStateBackend().applyToAllKeys(VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, descriptor, visit);
        }

        @Override
        public void processElement(StreamRecord<Event> record) throws Exception {
            Event event = record.getValue();
            state.update(across.add(event.high, event.low, event.stamp, event.cents));
        }

        @Override
        public void processWatermark(Watermark watermark) throws Exception {
            judging = true;
            across.advance(watermark.getTimestamp());
            judging = false;
        }

        @Override
        public void prepareSnapshotPreBarrier(long checkpoint) {
            across.drain((key, counts) -> output.collect(new StreamRecord<>(Tuple2.of(key, counts))));
        }
    }
}
