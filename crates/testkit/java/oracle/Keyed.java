package oracle;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;

/** Writes versioned records by key, and checks their order as a plain consumer would. */
record Keyed(String bootstrap) {
    private static final Duration POLL = Duration.ofMillis(100);
    private static final int LETTERS = 16;

    private record Orders(int keys, int firstVersion, int versions, int hotEvery, int valueBytes, Integer staleCount,
                          String transaction, Map<String, String> settings) { }

    private record Production(String topic, Orders orders) { }

    private record Scan(String topic, String versionField, Integer partitions) { }

    private record Findings(long records, long keys, long splitKeys, long regressedKeys, long movedKeys,
                            long movedRecords) { }

    private static final class History {
        private int partition;
        private long records;
        private long version = Long.MIN_VALUE;
        private boolean split;
        private boolean regressed;
    }

    void register(Operations operations) {
        operations.command("produceOrders", Production.class, wanted -> produce(wanted.topic(), wanted.orders()));
        operations.query("scanKeys", Scan.class, this::scan);
    }

    private void produce(String topic, Orders orders) throws ExecutionException {
        // One request at a time: a new partition may refuse the first batch and accept the second.
        Map<String, Object> settings = new HashMap<>(Map.of("max.in.flight.requests.per.connection", 1));
        settings.putAll(orders.settings());
        if (orders.transaction() != null) {
            settings.put("transactional.id", topic);
        }
        AtomicReference<Exception> failure = new AtomicReference<>();
        try (KafkaProducer<String, byte[]> producer = Clients.producer(bootstrap, settings)) {
            if (orders.transaction() != null) {
                producer.initTransactions();
                producer.beginTransaction();
            }
            SplittableRandom random = new SplittableRandom(orders.firstVersion());
            for (long n = 0; n < (long) orders.keys() * orders.versions(); n++) {
                boolean hot = orders.hotEvery() > 0 && n % orders.hotEvery() == 0;
                String key = hot ? "hot-customer" : "order-" + n % orders.keys();
                byte[] value = value(orders.firstVersion() + n / orders.keys(), orders.valueBytes(), random);
                Integer partition = orders.staleCount() == null ? null : partition(key, orders.staleCount());
                producer.send(new ProducerRecord<>(topic, partition, key, value),
                    (written, error) -> failure.compareAndSet(null, error));
            }
            producer.flush();
            if ("commit".equals(orders.transaction())) {
                producer.commitTransaction();
            } else if ("abort".equals(orders.transaction())) {
                producer.abortTransaction();
            }
        }
        if (failure.get() != null) {
            throw new ExecutionException(failure.get());
        }
    }

    /** JSON whose padding compresses to about half. */
    private static byte[] value(long version, int size, SplittableRandom random) {
        byte[] head = ("{\"version\":" + version + ",\"note\":\"").getBytes(StandardCharsets.UTF_8);
        byte[] value = Arrays.copyOf(head, Math.max(size, head.length + 2));
        for (int at = head.length; at < value.length - 2; at++) {
            value[at] = (byte) ('a' + random.nextInt(LETTERS));
        }
        value[value.length - 2] = '"';
        value[value.length - 1] = '}';
        return value;
    }

    private static int partition(String key, int count) {
        return Utils.toPositive(Utils.murmur2(key.getBytes(StandardCharsets.UTF_8))) % count;
    }

    private Findings scan(Scan scan) throws IOException {
        Map<String, History> histories = new HashMap<>();
        Map<String, ?> settings = Map.of("isolation.level", "read_committed", "max.poll.records", 20_000,
            "max.partition.fetch.bytes", 4 << 20, "receive.buffer.bytes", -1);
        try (KafkaConsumer<String, byte[]> consumer = Clients.consumer(bootstrap, settings)) {
            List<TopicPartition> partitions = consumer.partitionsFor(scan.topic()).stream()
                .map(info -> new TopicPartition(info.topic(), info.partition()))
                .toList();
            consumer.assign(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                for (ConsumerRecord<String, byte[]> read : consumer.poll(POLL)) {
                    note(histories.computeIfAbsent(read.key(), key -> new History()), read, scan.versionField());
                }
            }
            List<History> moved = histories.keySet().stream()
                .filter(key -> scan.partitions() != null
                    && partition(key, partitions.size()) != partition(key, scan.partitions()))
                .map(histories::get)
                .toList();
            return new Findings(
                histories.values().stream().mapToLong(history -> history.records).sum(),
                histories.size(),
                histories.values().stream().filter(history -> history.split).count(),
                histories.values().stream().filter(history -> history.regressed).count(),
                moved.size(),
                moved.stream().mapToLong(history -> history.records).sum());
        }
    }

    private static void note(History history, ConsumerRecord<String, byte[]> read, String versionField)
        throws IOException {
        history.split |= history.records++ > 0 && history.partition != read.partition();
        history.partition = read.partition();
        if (versionField != null) {
            JsonNode version = Operations.JSON.readTree(read.value()).at(versionField);
            history.regressed |= version.asLong() < history.version;
            history.version = version.asLong();
        }
    }
}
