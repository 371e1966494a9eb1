package peers;

import java.io.IOException;

/** Decodes only what the rules read, into a row that is reused. One per thread. */
interface Reader {
    Row read(byte[] value) throws IOException;
}
