import java.security.Provider;
import java.security.Security;
import java.util.Map;
import javax.security.auth.callback.CallbackHandler;
import javax.security.sasl.SaslServer;
import javax.security.sasl.SaslServerFactory;
import org.apache.kafka.common.security.plain.PlainLoginModule;

/** A login module whose loading makes {@link IamServer} known to the broker, as Kafka's own modules do. */
public final class IamServerModule extends PlainLoginModule {
    static {
        Security.addProvider(new Registration());
    }

    private static final class Registration extends Provider {
        private static final long serialVersionUID = 1;

        Registration() {
            super("MSK IAM server", "1", "Checks IAM signatures");
            put("SaslServerFactory." + IamServer.MECHANISM, Factory.class.getName());
        }
    }

    /** Public because the JDK creates it by name. */
    public static final class Factory implements SaslServerFactory {
        @Override
        public SaslServer createSaslServer(
                String mechanism, String protocol, String server, Map<String, ?> properties, CallbackHandler handler) {
            return new IamServer();
        }

        @Override
        public String[] getMechanismNames(Map<String, ?> properties) {
            return new String[] {IamServer.MECHANISM};
        }
    }
}
