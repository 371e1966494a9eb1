package peers;

import java.io.IOException;

/** Decodes only what the rules read. One per thread. */
interface FlightReader {
    void read(byte[] value, Flight into) throws IOException;

    static FlightReader of(String format) {
        return format.equals("avro") ? new AvroReader() : new JsonReader();
    }
}
