package oracle;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** What a team would write to repartition a topic, tuned: the baseline of the copy benchmark. */
record Copier(String bootstrap) {
    private static final int BATCH_BYTES = 512 << 10;
    private static final Duration COMMIT_EVERY = Duration.ofSeconds(2);

    private record Copy(String from, String to, String codec) { }

    private record Copied(long records, long cpuMs) { }

    void register(Operations operations) {
        operations.query("copyInJava", Copy.class, this::copy);
    }

    private Copied copy(Copy wanted) {
        Duration cpuBefore = cpuTime();
        Map<String, Object> reading = Map.of("bootstrap.servers", bootstrap, "isolation.level", "read_committed",
            "max.poll.records", 20_000, "auto.offset.reset", "earliest", "fetch.max.wait.ms", 100);
        Map<String, Object> writing = Map.of("bootstrap.servers", bootstrap, "batch.size", BATCH_BYTES, "linger.ms", 20,
            "compression.type", wanted.codec(), "transactional.id", "copier-" + UUID.randomUUID());
        long records = 0;
        try (KafkaConsumer<byte[], byte[]> consumer =
                 new KafkaConsumer<>(reading, new ByteArrayDeserializer(), new ByteArrayDeserializer());
             KafkaProducer<byte[], byte[]> producer =
                 new KafkaProducer<>(writing, new ByteArraySerializer(), new ByteArraySerializer())) {
            List<TopicPartition> partitions = Histories.partitions(consumer, wanted.from());
            consumer.assign(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            producer.initTransactions();
            producer.beginTransaction();
            long begun = System.nanoTime();
            while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                for (ConsumerRecord<byte[], byte[]> it : consumer.poll(Duration.ofMillis(100))) {
                    producer.send(
                        new ProducerRecord<>(wanted.to(), null, it.timestamp(), it.key(), it.value(), it.headers()));
                    records++;
                }
                if (System.nanoTime() - begun > COMMIT_EVERY.toNanos()) {
                    producer.commitTransaction();
                    producer.beginTransaction();
                    begun = System.nanoTime();
                }
            }
            producer.commitTransaction();
        }
        return new Copied(records, cpuTime().minus(cpuBefore).toMillis());
    }

    private static Duration cpuTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }
}
