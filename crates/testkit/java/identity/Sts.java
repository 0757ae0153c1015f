import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import java.io.IOException;
import java.time.Instant;

/** Answers AssumeRole as AWS STS does, for the key VISITOR with the external id `agreed`. It checks no signature. */
record Sts(String secret) implements HttpHandler {
    @Override
    public void handle(HttpExchange exchange) throws IOException {
        String form = Identity.body(exchange);
        boolean visitor = exchange.getRequestHeaders().getFirst("Authorization").contains("Credential=VISITOR/");
        if (!visitor || !form.contains("Action=AssumeRole") || !form.contains("ExternalId=agreed")) {
            Identity.reply(exchange, 403, """
                <ErrorResponse><Error><Code>AccessDenied</Code><Message>may not assume the role</Message></Error>
                </ErrorResponse>""");
            return;
        }
        Identity.reply(exchange, 200, """
            <AssumeRoleResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleResult><Credentials>
              <AccessKeyId>OPERATOR</AccessKeyId><SecretAccessKey>%1$s</SecretAccessKey>
              <SessionToken>%1$s/session+token=</SessionToken><Expiration>%2$s</Expiration>
            </Credentials></AssumeRoleResult></AssumeRoleResponse>
            """.formatted(secret, Instant.now().plusSeconds(3600)));
    }
}
