package shop;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpSession;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotBlank;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.NoSuchElementException;
import java.util.stream.IntStream;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseCookie;
import org.springframework.http.ResponseEntity;
import org.springframework.util.MultiValueMap;
import org.springframework.web.bind.annotation.CookieValue;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.support.ServletUriComponentsBuilder;

@RestController
@RequestMapping("/mvc")
class Basics {
    record Item(@NotBlank String name, @Min(1) int count) {}

    @GetMapping("/text")
    String text() {
        return "Grüße, 世界";
    }

    @GetMapping(path = "/latin", produces = "text/plain;charset=ISO-8859-1")
    String latin() {
        return "Grüße";
    }

    @GetMapping({"/large", "/tagged"})
    String large(@RequestParam int size) {
        return "a".repeat(size);
    }

    @GetMapping("/binary")
    byte[] binary() {
        return new byte[5000];
    }

    @GetMapping("/item")
    Item item() {
        return new Item("bolt", 3);
    }

    @GetMapping("/items")
    List<Item> items() {
        return IntStream.range(0, 1000).mapToObj(i -> new Item("bolt", i)).toList();
    }

    @PostMapping("/orders")
    ResponseEntity<Item> create(@Valid @RequestBody Item item) {
        var location = ServletUriComponentsBuilder.fromCurrentRequest().path("/7");
        return ResponseEntity.created(location.build().toUri()).body(item);
    }

    @GetMapping("/positive")
    int positive(@RequestParam @Min(1) int n) {
        return n;
    }

    @GetMapping("/path/{value}")
    String path(@PathVariable String value) {
        return value;
    }

    @RequestMapping("/parameters")
    String parameters(@RequestParam MultiValueMap<String, String> parameters) {
        return parameters.toString();
    }

    @RequestMapping("/echo")
    String echo(@RequestBody(required = false) String body) {
        return "got " + body;
    }

    @GetMapping("/headers")
    String headers(@RequestHeader("X-Tag") List<String> tags, Locale locale) {
        return tags + " " + locale;
    }

    @GetMapping("/status/{code}")
    ResponseEntity<String> status(@PathVariable int code) {
        return ResponseEntity.status(code).body("status " + code);
    }

    @GetMapping("/nothing")
    void nothing() {}

    @GetMapping("/versioned")
    ResponseEntity<String> versioned() {
        return ResponseEntity.ok().eTag("v1").lastModified(1_700_000_000_000L).body("a".repeat(3000));
    }

    @CrossOrigin("http://friend.test")
    @RequestMapping(
            path = "/shared",
            method = {RequestMethod.GET, RequestMethod.PUT})
    String shared() {
        return "shared";
    }

    @GetMapping("/cookie")
    ResponseEntity<String> cookie(@CookieValue(defaultValue = "none") String flavour) {
        var cookie = ResponseCookie.from("flavour", "oat")
                .path("/")
                .httpOnly(true)
                .sameSite("Lax")
                .build();
        return ResponseEntity.ok().header("Set-Cookie", cookie.toString()).body(flavour);
    }

    @GetMapping("/visits")
    int visits(HttpSession session) {
        int visits = session.getAttribute("visits") instanceof Integer before ? before + 1 : 1;
        session.setAttribute("visits", visits);
        return visits;
    }

    @GetMapping("/link")
    String link(HttpServletRequest request) {
        return ServletUriComponentsBuilder.fromCurrentRequest().toUriString() + " secure=" + request.isSecure()
                + " from=" + request.getRemoteAddr();
    }

    @PostMapping("/upload")
    List<String> upload(@RequestParam List<MultipartFile> file, @RequestParam(required = false) String note)
            throws IOException {
        var seen = new ArrayList<>(List.of("note=" + note));
        for (MultipartFile each : file) {
            Path copy = Files.createTempFile("upload", null);
            try {
                each.transferTo(copy.toFile());
                seen.add(each.getOriginalFilename() + " " + each.getContentType() + " " + each.getSize() + " "
                        + Arrays.hashCode(Files.readAllBytes(copy)));
            } finally {
                Files.delete(copy);
            }
        }
        return seen;
    }

    @PostMapping("/upload-item")
    Item uploadItem(@RequestPart Item item) {
        return item;
    }

    @GetMapping("/throw")
    void fail() {
        throw new IllegalStateException("expected failure");
    }

    @GetMapping("/conflict")
    void conflict() {
        throw new ResponseStatusException(HttpStatus.CONFLICT, "already sold");
    }

    @GetMapping("/handled")
    void handled() {
        throw new NoSuchElementException("no bolt");
    }

    @ExceptionHandler
    ProblemDetail missing(NoSuchElementException e) {
        return ProblemDetail.forStatusAndDetail(HttpStatus.NOT_FOUND, e.getMessage());
    }
}
