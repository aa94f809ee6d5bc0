package dev.treadle.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;

class SnippetsTest {
    private static final Path GIVEN = Path.of("src/test/resources/given.txt");

    @Test
    void everySnippetCompiles() throws IOException {
        List<Snippet> snippets = new ArrayList<>(snippetsOf(Path.of("../README.md")));
        try (var pages = Files.newDirectoryStream(Path.of("."), "*.md")) {
            for (Path page : pages) {
                snippets.addAll(snippetsOf(page));
            }
        }

        assertThat(snippets).hasSizeGreaterThan(50);
        assertThat(errorsIn(snippets))
                .as("errors; a name that a snippet takes for granted belongs in docs/%s", GIVEN)
                .isEmpty();
    }

    @Test
    void anErrorNamesItsPageAndLine() throws IOException {
        String markdown = "# Title\n\n```java\nString.valueOf(1)\nString.gone()\n```\n";

        assertThat(errorsIn(Snippet.allIn("page.md", markdown, "")))
                .singleElement()
                .asString()
                .startsWith("page.md:5: cannot find symbol");
    }

    private static List<Snippet> snippetsOf(Path page) throws IOException {
        String name = page.getFileName().toString();
        StringBuilder given = new StringBuilder();
        for (String section : Files.readString(GIVEN).split("(?m)^== ", -1)) {
            String[] titleAndCode = section.split("\\R", 2);
            if (List.of("every page", name).contains(titleAndCode[0])) {
                given.append(titleAndCode[1]);
            }
        }
        return Snippet.allIn(name, Files.readString(page), given.toString());
    }

    private static List<String> errorsIn(List<Snippet> snippets) throws IOException {
        var found = new DiagnosticCollector<JavaFileObject>();
        List<String> options = List.of("-proc:none", "--should-stop=ifError=FLOW");
        var task = ToolProvider.getSystemJavaCompiler().getTask(null, null, found, options, null, snippets);
        ((JavacTask) task).analyze();
        return found.getDiagnostics().stream()
                .filter(each -> each.getKind() == Diagnostic.Kind.ERROR)
                // A snippet may show a second form after a return.
                .filter(each -> !each.getCode().equals("compiler.err.unreachable.stmt"))
                .map(each ->
                        each.getSource().getName() + ":" + each.getLineNumber() + ": " + each.getMessage(Locale.ROOT))
                .toList();
    }
}
