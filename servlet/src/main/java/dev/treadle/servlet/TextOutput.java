package dev.treadle.servlet;

import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.charset.Charset;

/** Encodes text straight into a response's buffer, so that the rules of that buffer hold for text too. */
final class TextOutput extends Writer {
    private final Output output;
    private final Writer encoder;

    TextOutput(Output output, Charset charset) {
        super(output);
        this.output = output;
        // Its flush only empties the encoder.
        this.encoder = new OutputStreamWriter(
                new OutputStream() {
                    @Override
                    public void write(int b) throws IOException {
                        output.write(b);
                    }

                    @Override
                    public void write(byte[] bytes, int offset, int length) throws IOException {
                        output.write(bytes, offset, length);
                    }
                },
                charset);
    }

    @Override
    public void write(char[] text, int offset, int length) throws IOException {
        encoder.write(text, offset, length);
        encoder.flush();
    }

    @Override
    public void write(String text, int offset, int length) throws IOException {
        encoder.write(text, offset, length);
        encoder.flush();
    }

    @Override
    public void flush() throws IOException {
        output.flush();
    }

    @Override
    public void close() throws IOException {
        output.close();
    }

    /** An included servlet that closes the writer must not close it for the page around it. */
    PrintWriter printer() {
        return new PrintWriter(this) {
            @Override
            public void close() {
                try {
                    output.close();
                } catch (IOException _) {
                    setError();
                }
            }
        };
    }
}
