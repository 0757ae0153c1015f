package oracle;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/** A live consumer in a group. */
final class GroupMember extends BackgroundClient {
    private static final Duration POLL = Duration.ofMillis(100);

    private final KafkaConsumer<String, byte[]> consumer;
    private final AtomicLong recordsRead = new AtomicLong();

    GroupMember(KafkaConsumer<String, byte[]> consumer, List<String> topics) {
        this.consumer = consumer;
        consumer.subscribe(topics);
    }

    long recordsRead() {
        return recordsRead.get();
    }

    @Override
    void step() {
        recordsRead.addAndGet(consumer.poll(POLL).count());
        // Not the assignment: a group can have more members than partitions.
        if (consumer.groupMetadata().generationId() > 0) {
            reportWorking();
        }
    }

    @Override
    void close() {
        consumer.close();
    }
}
