import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import javax.security.sasl.SaslException;
import javax.security.sasl.SaslServer;
import org.apache.kafka.common.errors.SaslAuthenticationException;

/** The broker's side of AWS_MSK_IAM, which Amazon does not publish. */
final class IamServer implements SaslServer {
    static final String MECHANISM = "AWS_MSK_IAM";
    private static final String VERSION = "2020_10_22";

    private boolean complete;

    @Override
    public byte[] evaluateResponse(byte[] response) throws SaslException {
        Map<String, String> fields;
        try {
            fields = new ObjectMapper().readValue(response, new TypeReference<Map<String, String>>() {});
        } catch (IOException malformed) {
            throw new SaslException("not JSON", malformed);
        }
        String host = fields.get("host");
        boolean wellFormed = VERSION.equals(fields.get("version")) && fields.containsKey("user-agent");
        if (!wellFormed || !"localhost".equals(host) || !IamSignature.holds(host, fields)) {
            throw new SaslAuthenticationException("Access denied");
        }
        complete = true;
        return "{\"version\": \"%s\", \"request-id\": \"1\"}".formatted(VERSION).getBytes(StandardCharsets.UTF_8);
    }

    @Override
    public String getMechanismName() {
        return MECHANISM;
    }

    @Override
    public boolean isComplete() {
        return complete;
    }

    @Override
    public String getAuthorizationID() {
        return IamSignature.KEY;
    }

    @Override
    public byte[] unwrap(byte[] incoming, int offset, int length) {
        throw new IllegalStateException("no security layer");
    }

    @Override
    public byte[] wrap(byte[] outgoing, int offset, int length) {
        throw new IllegalStateException("no security layer");
    }

    @Override
    public Object getNegotiatedProperty(String name) {
        return null;
    }

    @Override
    public void dispose() {}
}
