package dev.treadle.web;

import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.internal.base.Log;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToIntBiFunction;
import java.util.regex.Pattern;

/**
 * Chooses among what a route can produce, by a request's preferences (RFC 9110 §12.5). Offers come best first, which
 * settles ties. The reply should then be {@linkplain Response#varyingBy varying by} the header that was used.
 */
public final class Negotiation {
    private static final Pattern WEIGHT = Pattern.compile("[01](\\.\\d*)?|\\.\\d+");

    private Negotiation() {}

    /**
     * The media type to send, by {@code Accept}.
     *
     * @throws HttpException with 406 if the client takes none of them
     */
    public static String mediaType(Request request, String... offers) {
        List<String> ranges = FieldValue.elements(request.headers(), "Accept");
        return choose(ranges.isEmpty() ? List.of("*/*") : ranges, offers, Negotiation::fitOfType)
                .orElseThrow(() ->
                        new HttpException(Status.NOT_ACCEPTABLE, "this route produces " + String.join(", ", offers)));
    }

    /** The language tag to send, by {@code Accept-Language}. If none fits, the first: a page is better than a 406. */
    public static String language(Request request, String... offers) {
        return choose(FieldValue.elements(request.headers(), "Accept-Language"), offers, Negotiation::fitOfLanguage)
                .orElse(offers[0]);
    }

    /** The languages that the client names, the most wanted first: for a framework that makes its own choice. */
    public static List<Locale> languages(Request request) {
        return FieldValue.elements(request.headers(), "Accept-Language").stream()
                .map(FieldValue::parse)
                .filter(range -> weight(range) > 0)
                .sorted(Comparator.comparingDouble(Negotiation::weight).reversed())
                .map(range -> Locale.forLanguageTag(range.value()))
                .filter(locale -> !locale.getLanguage().isEmpty())
                .toList();
    }

    /** The content coding to send, by {@code Accept-Encoding}. Empty means none. */
    public static Optional<String> encoding(Request request, String... offers) {
        String[] orNone = Arrays.copyOf(offers, offers.length + 1);
        orNone[offers.length] = "identity";
        return choose(FieldValue.elements(request.headers(), "Accept-Encoding"), orNone, Negotiation::fitOfCoding)
                .filter(chosen -> !chosen.equals("identity"));
    }

    /** Each offer has the weight of the range that fits it most closely. A fit of 0 is none. */
    private static Optional<String> choose(
            List<String> elements, String[] offers, ToIntBiFunction<FieldValue, String> fit) {
        List<FieldValue> ranges = elements.stream().map(FieldValue::parse).toList();
        String best = null;
        double bestWeight = 0;
        for (String offer : offers) {
            int closest = 0;
            double weight = 0;
            for (FieldValue range : ranges) {
                int closeness = fit.applyAsInt(range, offer);
                if (closeness > closest || (closeness == closest && closest > 0 && weight(range) > weight)) {
                    closest = closeness;
                    weight = weight(range);
                }
            }
            if (weight > bestWeight) {
                best = offer;
                bestWeight = weight;
            }
        }
        return Optional.ofNullable(best);
    }

    private static double weight(FieldValue range) {
        String q = range.parameters().get("q");
        return q != null && WEIGHT.matcher(q).matches() ? Math.min(1, Double.parseDouble(q)) : 1;
    }

    /** RFC 9110 §8.4.1.3: {@code x-gzip} is {@code gzip}. */
    private static int fitOfCoding(FieldValue range, String offer) {
        String wanted = range.value().equalsIgnoreCase("x-gzip") ? "gzip" : range.value();
        return wanted.equalsIgnoreCase(offer) ? 2 : wanted.equals("*") ? 1 : 0;
    }

    /** A parameter that the offer does not have, such as a charset on JSON, is no obstacle. */
    private static int fitOfType(FieldValue range, String offer) {
        MediaType type = MediaType.parse(offer)
                .orElseThrow(() -> new IllegalArgumentException(Log.quote(offer) + " is not a media type"));
        String wanted = range.value().toLowerCase(Locale.ROOT);
        int closeness = wanted.equals(type.essence())
                ? 300
                : wanted.equals("*/*") || wanted.equals("*")
                        ? 100
                        : wanted.endsWith("/*") && type.essence().startsWith(wanted.substring(0, wanted.length() - 1))
                                ? 200
                                : 0;
        for (Map.Entry<String, String> parameter : range.parameters().entrySet()) {
            String own = type.parameters().get(parameter.getKey());
            if (closeness == 0 || (own != null && !own.equalsIgnoreCase(parameter.getValue()))) {
                return 0;
            }
            closeness += own != null ? 1 : parameter.getKey().equals("q") ? 0 : -1;
        }
        return closeness;
    }

    /** {@code en} takes {@code en-GB} (RFC 4647 §3.3.1), and failing that {@code en-GB} takes {@code en} (§3.4). */
    private static int fitOfLanguage(FieldValue range, String offer) {
        String wanted = range.value().toLowerCase(Locale.ROOT) + "-";
        String tag = offer.toLowerCase(Locale.ROOT) + "-";
        return tag.startsWith(wanted) ? 2 + wanted.length() : wanted.startsWith(tag) ? 2 : wanted.equals("*-") ? 1 : 0;
    }
}
