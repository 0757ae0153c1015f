package oracle;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Utils;

/** Producers and consumers, for one call or in the background. */
final class Clients {
    private static final Duration READ_TIMEOUT = Duration.ofSeconds(60);

    private record Records(long count, int valueBytes, Integer partition) { }

    private record Production(String topic, Records records) { }

    private record Membership(String group, List<String> topics, Map<String, String> settings) { }

    private record Visitor(String properties, String bootstrap, String topic, String group) {
        Map<String, Object> settings() throws IOException {
            return Utils.propsToMap(Utils.loadProps(properties));
        }
    }

    private final String bootstrap;
    private final Map<Long, BackgroundClient> running = new ConcurrentHashMap<>();
    private final AtomicLong lastId = new AtomicLong();

    Clients(String bootstrap) {
        this.bootstrap = bootstrap;
    }

    void register(Operations operations) {
        operations.command("produce", Production.class, wanted -> produce(wanted.topic(), wanted.records()));
        operations.query("startWriter", String[].class, topics -> start(new Writer(bootstrap, List.of(topics))));
        operations.query("auditWriter", Long.class, id -> ((Writer) running.get(id)).audit());
        operations.query("startConsumer", Membership.class,
            wanted -> start(new GroupMember(member(bootstrap, wanted.settings(), wanted.group()), wanted.topics())));
        operations.query("recordsRead", Long.class, id -> ((GroupMember) running.get(id)).recordsRead());
        operations.command("stopClient", Long.class, id -> running.remove(id).stop());
        operations.command("writeAs", Visitor.class, Clients::writeAs);
        operations.command("readAs", Visitor.class, Clients::readAs);
    }

    static KafkaProducer<String, byte[]> producer(String bootstrap, Map<String, ?> settings) {
        Map<String, Object> all = new HashMap<>(settings);
        all.putAll(Map.of("bootstrap.servers", bootstrap, "acks", "all", "enable.idempotence", true));
        return new KafkaProducer<>(all, new StringSerializer(), new ByteArraySerializer());
    }

    static KafkaConsumer<String, byte[]> consumer(String bootstrap, Map<String, ?> settings) {
        // Closing a consumer waits for its last fetch.
        Map<String, Object> all = new HashMap<>(Map.of("auto.offset.reset", "earliest", "fetch.max.wait.ms", 100));
        all.putAll(settings);
        all.put("bootstrap.servers", bootstrap);
        return new KafkaConsumer<>(all, new StringDeserializer(), new ByteArrayDeserializer());
    }

    private static KafkaConsumer<String, byte[]> member(String bootstrap, Map<String, ?> settings, String group) {
        Map<String, Object> all = new HashMap<>(Map.of("group.id", group, "auto.commit.interval.ms", 500));
        all.putAll(settings);
        return consumer(bootstrap, all);
    }

    private long start(BackgroundClient client) throws ExecutionException, InterruptedException, TimeoutException {
        client.start();
        long id = lastId.incrementAndGet();
        running.put(id, client);
        return id;
    }

    private void produce(String topic, Records records) throws ExecutionException, InterruptedException {
        // One request at a time: a new partition may refuse the first batch and accept the second.
        Map<String, ?> settings = Map.of("batch.size", 1 << 18, "max.in.flight.requests.per.connection", 1);
        try (KafkaProducer<String, byte[]> producer = producer(bootstrap, settings)) {
            int partitions = producer.partitionsFor(topic).size();
            String keyPrefix = UUID.randomUUID().toString().substring(0, 8) + "-";
            byte[] value = new byte[records.valueBytes()];
            List<Future<RecordMetadata>> sends = new ArrayList<>();
            for (long n = 0; n < records.count(); n++) {
                ThreadLocalRandom.current().nextBytes(value);
                int partition = records.partition() == null ? (int) (n % partitions) : records.partition();
                sends.add(producer.send(new ProducerRecord<>(topic, partition, keyPrefix + n, value)));
            }
            for (Future<RecordMetadata> send : sends) {
                send.get();
            }
        }
    }

    private static void writeAs(Visitor visitor) throws ExecutionException, InterruptedException, IOException {
        try (KafkaProducer<String, byte[]> producer = producer(visitor.bootstrap(), visitor.settings())) {
            producer.send(new ProducerRecord<>(visitor.topic(), "visitor", new byte[1])).get();
        }
    }

    private static void readAs(Visitor visitor) throws IOException, TimeoutException {
        try (KafkaConsumer<String, byte[]> consumer =
                 member(visitor.bootstrap(), visitor.settings(), visitor.group())) {
            consumer.subscribe(List.of(visitor.topic()));
            if (consumer.poll(READ_TIMEOUT).isEmpty()) {
                throw new TimeoutException("no record to read in " + visitor.topic());
            }
        }
    }
}
