package peers;

import java.io.IOException;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.util.Utf8;

/** A projection written out for orders.avsc. */
final class OrderAvroReader implements Reader {
    private final Order into = new Order();
    private final Utf8 text = new Utf8();
    private BinaryDecoder in;

    @Override
    public Row read(byte[] value) throws IOException {
        in = DecoderFactory.get().binaryDecoder(value, in);
        into.clear();
        in.readString(text);
        into.idMatches = Order.matches(Order.UUID, text.getBytes(), 0, text.getByteLength());
        into.createdAt = in.readLong();
        if (present()) {
            into.shippedAt = in.readLong();
        }
        into.status = code();
        into.channel = code();
        into.country = code();
        into.currency = code();
        into.customerId = in.readLong();
        if (present()) {
            in.readString(text);
            into.emailMatches = Order.matches(Order.EMAIL, text.getBytes(), 0, text.getByteLength());
        }
        for (long left = in.readArrayStart(); left != 0; left = in.arrayNext()) {
            for (; left > 0; left--) {
                into.addItem(code(), in.readInt(), cents());
            }
        }
        into.subtotal = cents();
        if (present()) {
            into.tax = cents();
        }
        into.shipping = cents();
        into.total = cents();
        into.hasCoupon = skipOptional();
        into.hasTrackingId = skipOptional();
        if (present()) {
            in.readString(text);
            into.noteLength = Order.characters(text.getBytes(), 0, text.getByteLength());
        }
        return into;
    }

    private boolean present() throws IOException {
        return in.readIndex() != 0;
    }

    private boolean skipOptional() throws IOException {
        boolean present = present();
        if (present) {
            in.skipString();
        }
        return present;
    }

    private long code() throws IOException {
        in.readString(text);
        return Row.code(text.getBytes(), 0, text.getByteLength());
    }

    private long cents() throws IOException {
        in.readString(text); // bytes are encoded as a string is
        byte[] digits = text.getBytes();
        long unscaled = digits[0];
        for (int i = 1; i < text.getByteLength(); i++) {
            unscaled = unscaled << 8 | digits[i] & 0xff;
        }
        return unscaled;
    }
}
