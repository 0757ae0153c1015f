import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.interfaces.RSAPublicKey;
import java.time.Instant;
import java.util.Base64;

/** Grants signed JWTs for client credentials. The client `hasty` gets tokens that last only seconds. */
final class TokenIssuer implements HttpHandler {
    private static final long HOURS = 6 * 3600;
    private static final long MOMENTS = 6;

    private final KeyPair keys;
    private final String secret;

    /** Writes `jwks.json` for the brokers, and a long-lived `token` for clients that read a file. */
    TokenIssuer(Path folder, String secret) throws GeneralSecurityException, IOException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
        generator.initialize(2048);
        this.keys = generator.generateKeyPair();
        this.secret = secret;
        RSAPublicKey key = (RSAPublicKey) keys.getPublic();
        Files.writeString(folder.resolve("jwks.json"), """
            {"keys": [{"kty": "RSA", "kid": "only", "alg": "RS256", "use": "sig", "n": "%s", "e": "%s"}]}
            """.formatted(encode(key.getModulus().toByteArray()), encode(key.getPublicExponent().toByteArray())));
        Files.writeString(folder.resolve("token"), token("filed", HOURS) + "\n");
    }

    @Override
    public void handle(HttpExchange exchange) throws IOException {
        String basic = exchange.getRequestHeaders().getFirst("Authorization").substring("Basic ".length());
        String[] client = new String(Base64.getDecoder().decode(basic), StandardCharsets.UTF_8).split(":", 2);
        if (!client[1].equals(secret)) {
            // Like some real servers, it repeats what it was sent.
            Identity.reply(exchange, 401, """
                {"error": "invalid_client", "error_description": "not %s"}""".formatted(client[1]));
        } else if (!Identity.body(exchange).equals("grant_type=client_credentials&scope=kafka")) {
            Identity.reply(exchange, 400, "{\"error\": \"invalid_scope\"}");
        } else {
            long seconds = client[0].equals("hasty") ? MOMENTS : HOURS;
            Identity.reply(exchange, 200, """
                {"access_token": "%s", "expires_in": %d}""".formatted(token(client[0], seconds), seconds));
        }
    }

    private String token(String subject, long seconds) throws IOException {
        long now = Instant.now().getEpochSecond();
        String claims = """
            {"sub": "%s", "iss": "retopic", "aud": "kafka", "scope": "kafka", "iat": %d, "exp": %d}
            """.formatted(subject, now, now + seconds);
        String signed = encode(bytes("{\"alg\": \"RS256\", \"kid\": \"only\"}")) + "." + encode(bytes(claims));
        try {
            Signature signer = Signature.getInstance("SHA256withRSA");
            signer.initSign(keys.getPrivate());
            signer.update(bytes(signed));
            return signed + "." + encode(signer.sign());
        } catch (GeneralSecurityException failure) {
            throw new IOException(failure);
        }
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static String encode(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }
}
