package oracle;

import java.io.IOException;
import java.net.Socket;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeFeaturesOptions;
import org.apache.kafka.clients.admin.FeatureMetadata;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/** Which brokers are live, and whether they have caught up with the controller. */
record Brokers(Admin admin) {
    private static final int POLL_MS = 5;
    private static final int ANSWER_TIMEOUT_MS = 5_000;
    private static final int ZOOKEEPER_PROPAGATION_MS = 300;

    private record Broker(int id, String rack) { }

    void register(Operations operations) {
        operations.query("clusterId", Void.class, none -> admin.describeCluster().clusterId().get());
        operations.query("brokers", Void.class,
            none -> live().stream().map(node -> new Broker(node.id(), node.rack())).toList());
        operations.command("waitForMetadata", Void.class, none -> waitForMetadata());
    }

    List<Node> live() throws ExecutionException, InterruptedException {
        return admin.describeCluster().nodes().get().stream().sorted(Comparator.comparingInt(Node::id)).toList();
    }

    /** A killed broker stays listed until its session ends, and a call to it would wait that long. */
    List<Integer> running() throws ExecutionException, InterruptedException {
        return live().stream().filter(Brokers::listens).map(Node::id).toList();
    }

    private static boolean listens(Node node) {
        try (Socket socket = new Socket(node.host(), node.port())) {
            return socket.isConnected();
        } catch (IOException refused) {
            return false;
        }
    }

    private void waitForMetadata() throws ExecutionException, InterruptedException {
        long committed;
        try {
            committed = admin.describeMetadataQuorum().quorumInfo().get().highWatermark() - 1;
        } catch (ExecutionException failure) {
            if (!(failure.getCause() instanceof UnsupportedVersionException)) {
                throw failure;
            }
            // With ZooKeeper there is no log whose position a broker could tell.
            Thread.sleep(ZOOKEEPER_PROPAGATION_MS);
            return;
        }
        for (int broker : running()) {
            while (trails(broker, committed)) {
                Thread.sleep(POLL_MS);
            }
        }
    }

    /** A KRaft broker reports the last metadata offset that it has applied as the epoch of its features. */
    private boolean trails(int broker, long offset) throws ExecutionException, InterruptedException {
        DescribeFeaturesOptions options = new DescribeFeaturesOptions().nodeId(broker).timeoutMs(ANSWER_TIMEOUT_MS);
        try {
            FeatureMetadata features = admin.describeFeatures(options).featureMetadata().get();
            return features.finalizedFeaturesEpoch().orElse(-1L) < offset;
        } catch (ExecutionException failure) {
            if (!(failure.getCause() instanceof TimeoutException)) {
                throw failure;
            }
            return running().contains(broker);
        }
    }
}
