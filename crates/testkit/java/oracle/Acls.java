package oracle;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** Who may log in, and what they may do. */
record Acls(Admin admin) {
    private static final int FEWEST_SCRAM_ITERATIONS = 4096;

    private record Acl(
        String principal, AclOperation operation, ResourceType resourceType, String resourceName,
        PatternType patternType, AclPermissionType permission, String host) {
        static Acl of(AclBinding binding) {
            AccessControlEntry entry = binding.entry();
            ResourcePattern pattern = binding.pattern();
            return new Acl(entry.principal(), entry.operation(), pattern.resourceType(), pattern.name(),
                pattern.patternType(), entry.permissionType(), entry.host());
        }

        AclBinding toBinding() {
            return new AclBinding(new ResourcePattern(resourceType, resourceName, patternType),
                new AccessControlEntry(principal, host, operation, permission));
        }
    }

    private record Login(String user, String password) { }

    void register(Operations operations) {
        operations.query("acls", Void.class,
            none -> admin.describeAcls(AclBindingFilter.ANY).values().get().stream().map(Acl::of).toList());
        operations.command("createAcls", Acl[].class,
            acls -> admin.createAcls(Arrays.stream(acls).map(Acl::toBinding).toList()).all().get());
        operations.command("deleteAcls", Acl[].class,
            acls -> admin.deleteAcls(Arrays.stream(acls).map(acl -> acl.toBinding().toFilter()).toList()).all().get());
        operations.command("createScramUser", Login.class, this::createScramUser);
    }

    private void createScramUser(Login login) throws ExecutionException, InterruptedException {
        // A request may name a user only once.
        for (ScramMechanism mechanism : List.of(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512)) {
            ScramCredentialInfo info = new ScramCredentialInfo(mechanism, FEWEST_SCRAM_ITERATIONS);
            admin.alterUserScramCredentials(
                List.of(new UserScramCredentialUpsertion(login.user(), info, login.password()))).all().get();
        }
    }
}
