package dev.treadle.docs;

import static java.util.stream.Collectors.joining;

import java.net.URI;
import java.util.List;
import java.util.regex.Pattern;
import javax.tools.SimpleJavaFileObject;

/** A block of Java from a page, completed to a source file whose lines have the numbers that they have in the page. */
final class Snippet extends SimpleJavaFileObject {
    private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```java\\R(.*?)^ *```");
    private static final Pattern IMPORT = Pattern.compile("(?m)^import .*;");
    private static final Pattern METHOD = Pattern.compile("(?m)^(?!record )(public |private )?[\\w<>]+ \\w+\\(.*\\{");
    /** A call that ends a statement with no semicolon: the next line is not indented and does not go on with it. */
    private static final Pattern OPEN_END = Pattern.compile("(?m)^(?!@).*?\\)(?= *(//.*)?$(\\s*\\z|\\R+\\w))");

    private final String page;
    private final String source;

    private Snippet(String page, String source) {
        super(URI.create("snippet:/Snippet.java"), Kind.SOURCE);
        this.page = page;
        this.source = source;
    }

    /** The page's snippets, which see the imports and the members in {@code given}. */
    static List<Snippet> allIn(String page, String markdown, String given) {
        return BLOCK.matcher(markdown)
                .results()
                .map(block -> {
                    int line =
                            (int) markdown.substring(0, block.start(1)).lines().count();
                    String name = page.replaceAll("\\W", "_") + line;
                    return new Snippet(page, complete(name, line, block.group(1).stripIndent(), given));
                })
                .toList();
    }

    private static String complete(String name, int linesBefore, String code, String given) {
        String imports =
                IMPORT.matcher(given + code).results().map(each -> each.group()).collect(joining());
        String body = withoutImports(code).replaceAll("\\{ (…|\\.\\.\\.) }", "{ throw new Error(); }");
        String members = METHOD.matcher(body).find() ? body : asMethod(body);
        return imports + "class " + name + " {" + "\n".repeat(linesBefore) + members + withoutImports(given) + "}";
    }

    private static String asMethod(String code) {
        String statements = OPEN_END.matcher(code)
                .replaceAll("$0;")
                .replaceAll("(?m)^(public|static) ", "")
                .replaceFirst("(?m)(\\A|^\\R)\\.", "$1routes.");
        // The condition lets a snippet end in a return.
        return "Object snippet() throws Throwable { if (true) {" + statements + "} return null; }";
    }

    private static String withoutImports(String code) {
        return IMPORT.matcher(code).replaceAll("");
    }

    @Override
    public String getName() {
        return page;
    }

    @Override
    public CharSequence getCharContent(boolean ignoreEncodingErrors) {
        return source;
    }
}
