import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kerby.kerberos.kerb.client.KrbClient;
import org.apache.kerby.kerberos.kerb.server.SimpleKdcServer;

/** Apache Kerby, with keytabs for the brokers and for alice, and a ticket cache as if bob had run kinit. */
final class Kdc {
    private static final String REALM = "RETOPIC.TEST";

    private Kdc() {}

    static void start(Path folder, int port, String password) throws Exception {
        SimpleKdcServer kdc = new SimpleKdcServer();
        kdc.setWorkDir(Files.createDirectory(folder.resolve("kdc")).toFile());
        kdc.setKdcRealm(REALM);
        kdc.setKdcHost("127.0.0.1");
        kdc.setKdcTcpPort(port);
        kdc.setAllowUdp(false);
        kdc.init();
        kdc.start();
        kdc.createPrincipals("kafka/localhost@" + REALM, "alice@" + REALM);
        kdc.exportPrincipal("kafka/localhost@" + REALM, folder.resolve("broker.keytab").toFile());
        kdc.exportPrincipal("alice@" + REALM, folder.resolve("alice.keytab").toFile());
        kdc.createPrincipal("bob@" + REALM, password);
        KrbClient client = kdc.getKrbClient();
        client.storeTicket(client.requestTgt("bob@" + REALM, password), folder.resolve("bob.tickets").toFile());
        Files.writeString(folder.resolve("krb5.conf"), """
            [libdefaults]
                default_realm = %1$s
                udp_preference_limit = 1
                dns_lookup_kdc = false
                dns_lookup_realm = false
                dns_canonicalize_hostname = false
                qualify_shortname = ""
            [realms]
                %1$s = {
                    kdc = 127.0.0.1:%2$d
                }
            [domain_realm]
                localhost = %1$s
            """.formatted(REALM, port));
    }
}
