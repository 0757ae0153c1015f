import java.net.URI;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.security.auth.callback.Callback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.internals.secured.BasicOAuthBearerToken;

/** The broker's side of MSK IAM over OAUTHBEARER, where the token is a presigned URL. */
public final class IamTokenValidator implements AuthenticateCallbackHandler {
    private static final long LIFETIME_MS = 900_000;

    @Override
    public void handle(Callback[] callbacks) {
        for (Callback callback : callbacks) {
            if (callback instanceof OAuthBearerValidatorCallback validation) {
                validate(validation);
            }
        }
    }

    private static void validate(OAuthBearerValidatorCallback validation) {
        String token = validation.tokenValue();
        URI url = URI.create(new String(Base64.getUrlDecoder().decode(token), StandardCharsets.UTF_8));
        Map<String, String> fields = new HashMap<>();
        for (String parameter : url.getRawQuery().split("&")) {
            String[] pair = parameter.split("=", 2);
            fields.put(pair[0].toLowerCase(), URLDecoder.decode(pair[1], StandardCharsets.UTF_8));
        }
        String host = "kafka.%s.amazonaws.com".formatted(IamSignature.REGION);
        if (host.equals(url.getHost()) && IamSignature.holds(host, fields)) {
            long now = System.currentTimeMillis();
            validation.token(new BasicOAuthBearerToken(token, Set.of(), now + LIFETIME_MS, IamSignature.KEY, now));
        } else {
            validation.error("invalid_token", null, null);
        }
    }

    @Override
    public void configure(Map<String, ?> configs, String mechanism, List<AppConfigurationEntry> entries) {}

    @Override
    public void close() {}
}
