import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

public class Fetch {
    public static void main(String[] addresses) throws Exception {
        HttpClient client = HttpClient.newHttpClient();
        for (String address : addresses) {
            HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(address));
            request.header("Authorization", "Bearer " + System.getenv("API_TOKEN"));
            System.out.print(client.send(request.build(), HttpResponse.BodyHandlers.ofString()).body());
        }
    }
}
