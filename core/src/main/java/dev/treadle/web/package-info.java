/** What a web application needs around its routes: forms, files, compression, CORS, authentication, an access log. */
@NullMarked
package dev.treadle.web;

import org.jspecify.annotations.NullMarked;
