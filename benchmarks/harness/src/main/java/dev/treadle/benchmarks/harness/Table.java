package dev.treadle.benchmarks.harness;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** A Markdown table, padded so that it also reads well in a terminal. */
final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    Table(List<String> headings) {
        rows.add(headings);
    }

    /** Missing cells at the end are left empty. */
    void add(List<String> cells) {
        rows.add(cells);
    }

    String markdown() {
        List<Integer> widths = IntStream.range(0, rows.getFirst().size())
                .mapToObj(column -> rows.stream()
                        .mapToInt(row -> cell(row, column).length())
                        .max()
                        .orElse(0))
                .toList();
        List<List<String>> lines = new ArrayList<>(rows);
        lines.add(1, widths.stream().map("-"::repeat).toList());
        StringBuilder text = new StringBuilder();
        for (List<String> line : lines) {
            for (int column = 0; column < widths.size(); column++) {
                String cell = cell(line, column);
                text.append("| ").append(cell).repeat(' ', widths.get(column) - cell.length() + 1);
            }
            text.append("|\n");
        }
        return text.toString();
    }

    private static String cell(List<String> row, int column) {
        return column < row.size() ? row.get(column) : "";
    }
}
