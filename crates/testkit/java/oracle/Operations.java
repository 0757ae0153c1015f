package oracle;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.HashMap;
import java.util.Map;

/** The calls that the Rust half can make, by name. Each takes one JSON value and gives one. */
final class Operations {
    static final ObjectMapper JSON = new ObjectMapper();

    interface Query<A> {
        Object answer(A argument) throws Exception;
    }

    interface Command<A> {
        void run(A argument) throws Exception;
    }

    private final Map<String, Query<JsonNode>> byName = new HashMap<>();

    <A> void query(String name, Class<A> type, Query<A> query) {
        byName.put(name, argument -> query.answer(JSON.treeToValue(argument, type)));
    }

    <A> void command(String name, Class<A> type, Command<A> command) {
        query(name, type, argument -> {
            command.run(argument);
            return null;
        });
    }

    Object call(String name, JsonNode argument) throws Exception {
        return byName.get(name).answer(argument);
    }
}
