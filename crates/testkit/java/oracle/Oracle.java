package oracle;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.kafka.clients.admin.Admin;

/** Answers one line of JSON on standard output for each on standard input, in any order. */
public final class Oracle {
    private record Request(long id, String operation, JsonNode argument) { }

    private record Reply(long id, Object result, String error) { }

    private Oracle() { }

    public static void main(String[] arguments) throws IOException {
        String bootstrap = arguments[0];
        Admin admin = Admin.create(Map.of(
            "bootstrap.servers", bootstrap,
            "default.api.timeout.ms", 180_000,
            "reconnect.backoff.max.ms", 200,
            "retry.backoff.max.ms", 200));
        Operations operations = new Operations();
        new Brokers(admin).register(operations);
        new Topics(admin).register(operations);
        new Configs(admin).register(operations);
        new Moves(admin).register(operations);
        new Acls(admin).register(operations);
        new Offsets(admin).register(operations);
        new Floor(admin).register(operations);
        new Clients(bootstrap).register(operations);
        new Keyed(bootstrap).register(operations);
        new Histories(bootstrap).register(operations);
        new Copier(bootstrap).register(operations);
        serve(operations);
    }

    private static void serve(Operations operations) throws IOException {
        ExecutorService threads = Executors.newCachedThreadPool();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            Request request = Operations.JSON.readValue(line, Request.class);
            threads.execute(() -> out.println(Operations.JSON.valueToTree(answer(operations, request)).toString()));
        }
        Runtime.getRuntime().halt(0);
    }

    private static Reply answer(Operations operations, Request request) {
        try {
            return new Reply(request.id(), operations.call(request.operation(), request.argument()), null);
        } catch (ExecutionException failure) {
            return new Reply(request.id(), null, failure.getCause().toString());
        } catch (Exception failure) {
            String cause = failure.getCause() == null ? "" : ", caused by " + failure.getCause();
            return new Reply(request.id(), null, failure + cause);
        }
    }
}
