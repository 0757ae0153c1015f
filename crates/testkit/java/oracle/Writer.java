package oracle;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** A steady producer that remembers which records were acknowledged, so that a loss can be counted. */
final class Writer extends BackgroundClient {
    private static final int PAUSE_MS = 5;
    private static final byte[] VALUE = new byte[100];
    private static final Duration POLL = Duration.ofMillis(100);

    record Audit(long acknowledged, long failed, long lost, long duplicated) { }

    private final String bootstrap;
    private final List<String> topics;
    private final KafkaProducer<String, byte[]> producer;
    private final String keyPrefix = UUID.randomUUID() + "-";
    private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
    private final AtomicLong failed = new AtomicLong();
    private int sent;

    Writer(String bootstrap, List<String> topics) {
        this.bootstrap = bootstrap;
        this.topics = topics;
        // Fresh metadata, so that new partitions get records too.
        // One request at a time: where a new partition's leader refuses the first batch and then takes the second,
        // the first is out of sequence until it expires.
        producer = Clients.producer(
            bootstrap, Map.of("metadata.max.age.ms", 1000, "max.in.flight.requests.per.connection", 1));
        topics.forEach(producer::partitionsFor);
    }

    @Override
    void step() throws InterruptedException {
        String key = keyPrefix + sent;
        producer.send(new ProducerRecord<>(topics.get(sent++ % topics.size()), key, VALUE), (written, failure) -> {
            if (failure == null) {
                acknowledged.add(key);
                reportWorking();
            } else {
                failed.incrementAndGet();
            }
        });
        Thread.sleep(PAUSE_MS);
    }

    @Override
    void close() {
        producer.close();
    }

    Audit audit() throws ExecutionException, InterruptedException {
        stop();
        Set<String> found = new HashSet<>();
        long duplicated = 0;
        try (KafkaConsumer<String, byte[]> consumer = Clients.consumer(bootstrap, Map.of())) {
            List<TopicPartition> partitions = topics.stream()
                .flatMap(topic -> consumer.partitionsFor(topic).stream())
                .map(info -> new TopicPartition(info.topic(), info.partition()))
                .toList();
            consumer.assign(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                for (ConsumerRecord<String, byte[]> read : consumer.poll(POLL)) {
                    if (read.key() != null && read.key().startsWith(keyPrefix) && !found.add(read.key())) {
                        duplicated++;
                    }
                }
            }
        }
        long lost = acknowledged.stream().filter(key -> !found.contains(key)).count();
        return new Audit(acknowledged.size(), failed.get(), lost, duplicated);
    }
}
