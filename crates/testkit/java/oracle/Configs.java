package oracle;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.apache.kafka.common.config.ConfigResource;

/** Reads and changes the overrides of topics and brokers. */
record Configs(Admin admin) {
    private record Resources(ConfigResource.Type type, List<String> names) { }

    private record Alteration(ConfigResource.Type type, String name, Map<String, String> changes) { }

    void register(Operations operations) {
        operations.query("overrides", Resources.class, resources -> overrides(resources.type(), resources.names()));
        operations.command("alterConfigs", Alteration.class, this::alter);
    }

    Map<String, Map<String, String>> overrides(ConfigResource.Type type, List<String> names)
        throws ExecutionException, InterruptedException {
        ConfigSource own =
            type == ConfigResource.Type.TOPIC ? ConfigSource.DYNAMIC_TOPIC_CONFIG : ConfigSource.DYNAMIC_BROKER_CONFIG;
        List<ConfigResource> resources = names.stream().map(name -> new ConfigResource(type, name)).toList();
        Map<String, Map<String, String>> byName = new HashMap<>();
        admin.describeConfigs(resources).all().get().forEach((resource, config) -> byName.put(resource.name(),
            config.entries().stream()
                .filter(entry -> entry.source() == own)
                .collect(Collectors.toMap(ConfigEntry::name, entry -> Objects.requireNonNullElse(entry.value(), "")))));
        return byName;
    }

    /** A null value removes its key. */
    static List<AlterConfigOp> toOperations(Map<String, String> changes) {
        List<AlterConfigOp> operations = new ArrayList<>();
        changes.forEach((key, value) ->
            operations.add(new AlterConfigOp(new ConfigEntry(key, value), value == null ? OpType.DELETE : OpType.SET)));
        return operations;
    }

    private void alter(Alteration alteration) throws ExecutionException, InterruptedException {
        ConfigResource resource = new ConfigResource(alteration.type(), alteration.name());
        admin.incrementalAlterConfigs(Map.of(resource, toOperations(alteration.changes()))).all().get();
    }
}
