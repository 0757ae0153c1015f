import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** The services that vouch for a client, all on loopback: a KDC, an OAuth token endpoint and a stand-in for STS. */
public final class Identity {
    private Identity() {}

    /** Takes a folder, a key store, the secret for everything, and the ports of KDC, token endpoint and STS. */
    public static void main(String[] arguments) throws Exception {
        Path folder = Path.of(arguments[0]);
        String secret = arguments[2];
        Kdc.start(folder, Integer.parseInt(arguments[3]), secret);

        HttpsServer tokens = HttpsServer.create(loopback(arguments[4]), 0);
        tokens.setHttpsConfigurator(new HttpsConfigurator(tls(Path.of(arguments[1]), secret)));
        tokens.createContext("/token", new TokenIssuer(folder, secret));
        tokens.start();

        HttpServer sts = HttpServer.create(loopback(arguments[5]), 0);
        sts.createContext("/", new Sts(secret));
        sts.start();
        Files.createFile(folder.resolve("ready"));
    }

    static void reply(HttpExchange exchange, int status, String body) throws IOException {
        byte[] bytes = body.getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(status, bytes.length);
        exchange.getResponseBody().write(bytes);
        exchange.close();
    }

    static String body(HttpExchange exchange) throws IOException {
        return new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
    }

    private static InetSocketAddress loopback(String port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port));
    }

    private static SSLContext tls(Path store, String password) throws Exception {
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(KeyStore.getInstance(store.toFile(), password.toCharArray()), password.toCharArray());
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), null, null);
        return context;
    }
}
