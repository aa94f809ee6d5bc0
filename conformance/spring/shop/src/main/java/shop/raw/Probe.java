package shop.raw;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;

/** One way to use the Servlet API. */
interface Probe {
    void run(HttpServletRequest request, HttpServletResponse response) throws Exception;
}
