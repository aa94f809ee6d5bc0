package example.spellcheck;

import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.TaskScope;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Each route takes a sentence as plain text, and gives the same report. */
@RestController
@RequestMapping(consumes = "text/plain") // A form would come back re-encoded, with "%2C" for a comma.
final class SpellController {
    private static final Pattern WORD = Pattern.compile("\\p{L}+(?:'\\p{L}+)?");
    private static final int MAX_WORDS = 100;

    private final RestClient blocking;
    private final WebClient reactive;
    private final Limit dictionary =
            Limit.builder("dictionary").concurrency(Dictionary.CAPACITY).build();

    record Report(int count, List<String> misspelled) {
        static Report of(List<String> words, List<Boolean> known) {
            List<String> misspelled = IntStream.range(0, words.size())
                    .filter(i -> !known.get(i))
                    .mapToObj(words::get)
                    .toList();
            return new Report(misspelled.size(), misspelled);
        }
    }

    SpellController(RestClient.Builder clients, @Value("${dictionary}") String uri) {
        blocking = clients.baseUrl(uri).build();
        reactive = WebClient.create(uri);
    }

    /** Holds its thread while it waits for each word in turn. */
    @PostMapping("/blocking")
    Report blocking(@RequestBody String sentence) {
        List<String> words = wordsOf(sentence);
        return Report.of(words, words.stream().map(this::isKnown).toList());
    }

    /** Gives its thread back while it waits. */
    @PostMapping("/mono")
    Mono<Report> mono(@RequestBody String sentence) {
        List<String> words = wordsOf(sentence);
        return Flux.fromIterable(words)
                .concatMap(word ->
                        reactive.get().uri("/words/{word}", word).retrieve().bodyToMono(Boolean.class))
                .collectList()
                .map(known -> Report.of(words, known));
    }

    /** Asks for all words at once. */
    @PostMapping("/parallel")
    Report parallel(@RequestBody String sentence) throws InterruptedException {
        List<String> words = wordsOf(sentence);
        return Report.of(words, TaskScope.map(words, this::isKnown));
    }

    /** The same, but all requests together never ask for more than the dictionary can take. */
    @PostMapping("/limited")
    Report limited(@RequestBody String sentence) throws InterruptedException {
        List<String> words = wordsOf(sentence);
        return Report.of(words, TaskScope.map(words, word -> dictionary.call(() -> isKnown(word))));
    }

    private boolean isKnown(String word) {
        return blocking.get().uri("/words/{word}", word).retrieve().requiredBody(Boolean.class);
    }

    private static List<String> wordsOf(String sentence) {
        List<String> words = WORD.matcher(sentence)
                .results()
                .limit(MAX_WORDS + 1)
                .map(MatchResult::group)
                .toList();
        if (words.size() > MAX_WORDS) {
            throw new ResponseStatusException(
                    HttpStatus.CONTENT_TOO_LARGE, "a sentence has at most " + MAX_WORDS + " words");
        }
        return words;
    }
}
