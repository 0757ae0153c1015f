package oracle;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A client that repeats one step on a thread of its own until it is stopped. */
abstract class BackgroundClient {
    private static final int START_TIMEOUT_SECONDS = 120;

    private final CompletableFuture<Void> working = new CompletableFuture<>();
    private final FutureTask<Void> loop = new FutureTask<>(this::run);
    private volatile boolean stopping;

    abstract void step() throws InterruptedException;

    abstract void close();

    /** Lets {@link #start} return. */
    final void reportWorking() {
        working.complete(null);
    }

    final void start() throws ExecutionException, InterruptedException, TimeoutException {
        new Thread(loop).start();
        try {
            working.get(START_TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (TimeoutException late) {
            stopping = true;
            throw late;
        }
    }

    /** Throws what ended the client early, if anything did. */
    final void stop() throws ExecutionException, InterruptedException {
        stopping = true;
        loop.get();
    }

    private Void run() throws InterruptedException {
        try {
            while (!stopping) {
                step();
            }
            return null;
        } catch (RuntimeException failure) {
            working.completeExceptionally(failure);
            throw failure;
        } finally {
            close();
        }
    }
}
