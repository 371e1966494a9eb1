package peers;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Flink: count in an operator chained to the source, shuffle only the counts, and sum them on the heap, exactly once. */
public final class FlinkJob {
    static final TypeInformation<Tuple2<String, byte[]>> COUNTS = Types.TUPLE(Types.STRING, Types.PRIMITIVE_ARRAY(Types.BYTE));

    private FlinkJob() {}

    public static void main(String[] args) throws Exception {
        Job.serve(args, job -> job.isAcross() ? FlinkAcross.start(job) : start(job));
    }

    private static AutoCloseable start(Job job) throws Exception {
        StreamExecutionEnvironment env = environment(Map.of());
        return publish(job, env.fromSource(source(job, new Deserializer(job.workload(), job.format())), WatermarkStrategy.noWatermarks(), "records")
            .transform("count", COUNTS, new Counter(job.workload())));
    }

    /** The job manager and the task manager share this JVM, which takes less memory than a cluster. */
    static StreamExecutionEnvironment environment(Map<String, String> overrides) {
        Configuration settings = Configuration.fromMap(Map.of(
            "pipeline.object-reuse", "true",
            "pipeline.generic-types", "false",
            "execution.checkpointing.interval", Job.COMMIT_MILLIS + "ms",
            "execution.checkpointing.mode", "EXACTLY_ONCE",
            "restart-strategy.type", "none",
            "taskmanager.memory.network.min", "2mb",
            "taskmanager.memory.network.max", "2mb",
            "taskmanager.memory.managed.size", "0"));
        overrides.forEach(settings::setString);
        return StreamExecutionEnvironment.createLocalEnvironment(Job.THREADS, settings);
    }

    static <T> KafkaSource<T> source(Job job, KafkaRecordDeserializationSchema<T> deserializer) {
        return KafkaSource.<T>builder()
            .setBootstrapServers(job.brokers())
            .setTopics(job.input().split(","))
            .setGroupId(job.output())
            .setProperties(Job.consumerSettings())
            .setProperty("register.consumer.metrics", "false")
            .setDeserializer(deserializer)
            .build();
    }

    /** Sums the counts into the output topic, and starts the job. */
    static AutoCloseable publish(Job job, DataStream<Tuple2<String, byte[]>> parts) throws Exception {
        String output = job.output();
        KafkaRecordSerializationSchema<Tuple2<String, byte[]>> serializer =
            (total, context, time) -> new ProducerRecord<>(output, total.f0.getBytes(StandardCharsets.UTF_8), total.f1);
        KafkaSink<Tuple2<String, byte[]>> sink = KafkaSink.<Tuple2<String, byte[]>>builder()
            .setBootstrapServers(job.brokers())
            .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
            .setTransactionalIdPrefix(output)
            .setProperty("transaction.timeout.ms", "600000")
            .setProperty("register.producer.metrics", "false")
            .setRecordSerializer(serializer)
            .build();

        parts.keyBy(counts -> counts.f0, Types.STRING)
            .reduce((a, b) -> Tuple2.of(a.f0, Tally.sum(a.f1, b.f1))).setParallelism(1)
            .sinkTo(sink).setParallelism(1);
        AtomicBoolean stopping = new AtomicBoolean();
        JobClient client = parts.getExecutionEnvironment().executeAsync();
        client.getJobExecutionResult().whenComplete((result, failure) -> {
            if (!stopping.get()) {
                Job.fail(failure);
            }
        });
        return () -> {
            stopping.set(true);
            client.cancel().get();
            client.getJobExecutionResult().exceptionally(cancelled -> null).get();
        };
    }

    private static final class Deserializer implements KafkaRecordDeserializationSchema<Row> {
        private final Workload workload;
        private final String format;
        private transient Reader reader;

        Deserializer(Workload workload, String format) {
            this.workload = workload;
            this.format = format;
        }

        @Override
        public void open(DeserializationSchema.InitializationContext context) {
            reader = workload.reader(format);
        }

        @Override
        public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<Row> out) throws IOException {
            out.collect(reader.read(record.value()));
        }

        @Override
        @SuppressWarnings("unchecked")
        public TypeInformation<Row> getProducedType() {
            return (TypeInformation<Row>) TypeInformation.of(workload.row);
        }
    }

    /** Sends its counts ahead of each checkpoint barrier, so it needs no state of its own. */
    private static final class Counter extends AbstractStreamOperator<Tuple2<String, byte[]>>
            implements OneInputStreamOperator<Row, Tuple2<String, byte[]>> {
        private final Workload workload;
        private transient Tally tally;

        Counter(Workload workload) {
            this.workload = workload;
        }

        @Override
        public void open() {
            tally = new Tally(workload);
        }

        @Override
        public void processElement(StreamRecord<Row> record) {
            tally.add(record.getValue());
        }

        @Override
        public void prepareSnapshotPreBarrier(long checkpoint) {
            tally.drain((key, counts) -> output.collect(new StreamRecord<>(Tuple2.of(key, counts))));
        }
    }
}
