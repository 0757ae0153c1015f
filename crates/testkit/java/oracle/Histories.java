package oracle;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.utils.Utils;

/** Records that follow from their serial numbers alone, so that any copy of them can be judged. */
record Histories(String bootstrap) {
    private static final long FIRST_TIMESTAMP = System.currentTimeMillis() - Duration.ofHours(1).toMillis();
    private static final int KEYS = 400;
    private static final int RECORDS_PER_TRANSACTION = 1000;
    private static final long ABORTED = -1;

    private record Writing(String topic, long from, long to, String codec) { }

    private record Reading(String topic, String group) { }

    private record Audit(List<Long> serials, long altered, long outOfOrder, long misplaced) { }

    void register(Operations operations) {
        operations.command("writeHistory", Writing.class, this::write);
        operations.query("auditHistory", Reading.class, this::audit);
    }

    /** Some have no key, some are tombstones, and some have an empty value. All repeat a header. */
    private static ProducerRecord<String, byte[]> numbered(String topic, long serial) {
        SplittableRandom random = new SplittableRandom(serial);
        String key = serial % 53 == 0 ? null : "key-" + random.nextInt(KEYS);
        byte[] value = new byte[serial % 13 == 0 ? 0 : 200];
        Arrays.fill(value, (byte) random.nextInt());
        List<Header> headers = List.of(
            new RecordHeader("tag", new byte[0]),
            new RecordHeader("serial", Long.toString(serial).getBytes(StandardCharsets.UTF_8)),
            new RecordHeader("tag", null));
        long timestamp = FIRST_TIMESTAMP + serial;
        return new ProducerRecord<>(topic, null, timestamp, key, serial % 11 == 0 ? null : value, headers);
    }

    private void write(Writing wanted) throws ExecutionException, InterruptedException {
        Map<String, ?> settings = Map.of("transactional.id", "history-" + UUID.randomUUID(),
            "compression.type", wanted.codec(), "max.in.flight.requests.per.connection", 1);
        try (KafkaProducer<String, byte[]> producer = Clients.producer(bootstrap, settings)) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(numbered(wanted.topic(), ABORTED)).get();
            producer.abortTransaction();
            for (long first = wanted.from(); first < wanted.to(); first += RECORDS_PER_TRANSACTION) {
                producer.beginTransaction();
                List<Future<RecordMetadata>> sends = new ArrayList<>();
                for (long serial = first; serial < Math.min(wanted.to(), first + RECORDS_PER_TRANSACTION); serial++) {
                    sends.add(producer.send(numbered(wanted.topic(), serial)));
                }
                producer.commitTransaction();
                for (Future<RecordMetadata> send : sends) {
                    send.get();
                }
            }
        }
        // The markers of the last transaction follow its commit.
        try (KafkaConsumer<String, byte[]> all = consumer(null, "read_uncommitted");
             KafkaConsumer<String, byte[]> committed = consumer(null, "read_committed")) {
            List<TopicPartition> partitions = partitions(all, wanted.topic());
            while (!committed.endOffsets(partitions).equals(all.endOffsets(partitions))) {
                Thread.sleep(20);
            }
        }
    }

    private Audit audit(Reading wanted) {
        List<Long> serials = new ArrayList<>();
        Map<String, Long> latest = new HashMap<>();
        long altered = 0;
        long outOfOrder = 0;
        long misplaced = 0;
        try (KafkaConsumer<String, byte[]> consumer = consumer(wanted.group(), "read_committed")) {
            List<TopicPartition> partitions = partitions(consumer, wanted.topic());
            consumer.assign(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                for (ConsumerRecord<String, byte[]> found : consumer.poll(Duration.ofMillis(100))) {
                    byte[] digits = found.headers().lastHeader("serial").value();
                    long serial = Long.parseLong(new String(digits, StandardCharsets.UTF_8));
                    serials.add(serial);
                    altered += isIntact(found, numbered(wanted.topic(), serial)) ? 0 : 1;
                    if (found.key() != null) {
                        Long before = latest.put(found.key(), serial);
                        outOfOrder += before != null && before >= serial ? 1 : 0;
                        int hash = Utils.toPositive(Utils.murmur2(found.key().getBytes(StandardCharsets.UTF_8)));
                        misplaced += hash % partitions.size() == found.partition() ? 0 : 1;
                    }
                }
            }
        }
        serials.sort(null);
        return new Audit(serials, altered, outOfOrder, misplaced);
    }

    private static boolean isIntact(ConsumerRecord<String, byte[]> found, ProducerRecord<String, byte[]> sent) {
        return Objects.equals(found.key(), sent.key())
            && Arrays.equals(found.value(), sent.value())
            && found.timestamp() == sent.timestamp()
            && Arrays.equals(found.headers().toArray(), sent.headers().toArray());
    }

    /** In a group, it starts at the group's commits, and fails where there is none. */
    private KafkaConsumer<String, byte[]> consumer(String group, String isolation) {
        Map<String, Object> settings = new HashMap<>(Map.of("isolation.level", isolation, "enable.auto.commit", false));
        if (group != null) {
            settings.putAll(Map.of("group.id", group, "auto.offset.reset", "none"));
        }
        return Clients.consumer(bootstrap, settings);
    }

    static List<TopicPartition> partitions(KafkaConsumer<?, ?> consumer, String topic) {
        return consumer.partitionsFor(topic).stream().map(it -> new TopicPartition(topic, it.partition())).toList();
    }
}
