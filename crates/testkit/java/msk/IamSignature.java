import java.net.URI;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.http.SdkHttpFullRequest;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.regions.Region;

/** Checks an MSK IAM login by having AWS's own signer sign the same request. Only the key OPERATOR may connect. */
final class IamSignature {
    static final String KEY = "OPERATOR";
    static final Region REGION = Region.EU_WEST_1;
    private static final String ACTION = "kafka-cluster:Connect";
    private static final DateTimeFormatter DATE =
        DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss'Z'").withZone(ZoneOffset.UTC);

    private IamSignature() {}

    /** `fields` are the request's query parameters, named in lower case. */
    @SuppressWarnings("deprecation") // The signer that AWS's MSK library itself uses.
    static boolean holds(String host, Map<String, String> fields) {
        String secret = System.getProperty("msk.secret");
        String session = fields.get("x-amz-security-token");
        Instant time = DATE.parse(fields.get("x-amz-date"), Instant::from);
        var parameters = software.amazon.awssdk.auth.signer.params.Aws4PresignerParams.builder()
            .awsCredentials(session == null
                ? AwsBasicCredentials.create(KEY, secret)
                : AwsSessionCredentials.create(KEY, secret, session))
            .signingName("kafka-cluster")
            .signingRegion(REGION)
            .signingClockOverride(Clock.fixed(time, ZoneOffset.UTC))
            .expirationTime(time.plusSeconds(Long.parseLong(fields.get("x-amz-expires"))))
            .build();
        SdkHttpFullRequest request = SdkHttpFullRequest.builder()
            .method(SdkHttpMethod.GET)
            .uri(URI.create("https://" + host + "/"))
            .putRawQueryParameter("Action", ACTION)
            .build();
        Map<String, List<String>> expected =
            software.amazon.awssdk.auth.signer.Aws4Signer.create().presign(request, parameters).rawQueryParameters();
        return expected.entrySet().stream()
            .allMatch(field -> field.getValue().get(0).equals(fields.get(field.getKey().toLowerCase())));
    }
}
