/** Jakarta REST, CDI and MicroProfile on Treadle: glue over Jersey, Weld, SmallRye, Hibernate and Narayana. */
@NullMarked
package dev.treadle.microprofile;

import org.jspecify.annotations.NullMarked;
