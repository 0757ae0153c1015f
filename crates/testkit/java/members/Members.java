import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;

/** Reads a topic in the share group `share` and the Streams group `streams`, until it is killed. */
public final class Members {
    private Members() {}

    /** Takes the bootstrap address, the topic and a folder for state. */
    public static void main(String[] arguments) {
        String bootstrap = arguments[0];
        String topic = arguments[1];

        StreamsBuilder topology = new StreamsBuilder();
        topology.stream(topic, Consumed.with(Serdes.ByteArray(), Serdes.ByteArray())).foreach((key, value) -> {});
        Properties settings = new Properties();
        settings.putAll(Map.of(
            "bootstrap.servers", bootstrap,
            "application.id", "streams",
            "group.protocol", "streams",
            "commit.interval.ms", "100",
            "state.dir", arguments[2]));
        new KafkaStreams(topology.build(), settings).start();

        Map<String, Object> share = Map.of("bootstrap.servers", bootstrap, "group.id", "share");
        try (var consumer = new KafkaShareConsumer<>(share, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.subscribe(List.of(topic));
            while (true) {
                consumer.poll(Duration.ofSeconds(1));
            }
        }
    }
}
