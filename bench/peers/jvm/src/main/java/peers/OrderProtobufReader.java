package peers;

import com.google.protobuf.CodedInputStream;
import java.io.IOException;

/** A projection written out for orders.proto, which reads texts where they lie and builds no message. */
final class OrderProtobufReader implements Reader {
    private final Order into = new Order();
    private CodedInputStream in;
    private byte[] value;
    private int length; // of the text that was passed last

    @Override
    public Row read(byte[] value) throws IOException {
        this.value = value;
        in = CodedInputStream.newInstance(value);
        into.clear();
        for (int tag; (tag = in.readTag()) != 0; ) {
            switch (tag >>> 3) {
                case 1 -> into.idMatches = Order.matches(Order.UUID, value, text(), length);
                case 2 -> into.createdAt = millis();
                case 3 -> into.shippedAt = millis();
                case 4 -> into.status = code();
                case 5 -> into.channel = code();
                case 6 -> into.country = code();
                case 7 -> into.currency = code();
                case 8 -> customer();
                case 9 -> item();
                case 10 -> into.subtotal = Order.cents(in.readDouble());
                case 11 -> into.tax = Order.cents(in.readDouble());
                case 12 -> into.shipping = Order.cents(in.readDouble());
                case 13 -> into.total = Order.cents(in.readDouble());
                case 14 -> into.hasCoupon = in.skipField(tag);
                case 15 -> into.hasTrackingId = in.skipField(tag);
                case 16 -> into.noteLength = Order.characters(value, text(), length);
                default -> in.skipField(tag);
            }
        }
        return into;
    }

    /** Passes a text, and returns where it starts. */
    private int text() throws IOException {
        length = in.readRawVarint32();
        int from = in.getTotalBytesRead();
        in.skipRawBytes(length);
        return from;
    }

    private long code() throws IOException {
        return Row.code(value, text(), length);
    }

    private long millis() throws IOException {
        int outer = in.pushLimit(in.readRawVarint32());
        long millis = 0;
        for (int tag; (tag = in.readTag()) != 0; ) {
            switch (tag >>> 3) {
                case 1 -> millis += in.readInt64() * 1000;
                case 2 -> millis += in.readInt32() / 1_000_000;
                default -> in.skipField(tag);
            }
        }
        in.popLimit(outer);
        return millis;
    }

    private void customer() throws IOException {
        int outer = in.pushLimit(in.readRawVarint32());
        for (int tag; (tag = in.readTag()) != 0; ) {
            switch (tag >>> 3) {
                case 1 -> into.customerId = in.readInt64();
                case 2 -> into.emailMatches = Order.matches(Order.EMAIL, value, text(), length);
                default -> in.skipField(tag);
            }
        }
        in.popLimit(outer);
    }

    private void item() throws IOException {
        int outer = in.pushLimit(in.readRawVarint32()), qty = 0;
        long sku = 0, price = 0;
        for (int tag; (tag = in.readTag()) != 0; ) {
            switch (tag >>> 3) {
                case 1 -> sku = code();
                case 2 -> qty = in.readInt32();
                case 3 -> price = Order.cents(in.readDouble());
                default -> in.skipField(tag);
            }
        }
        in.popLimit(outer);
        into.addItem(sku, qty, price);
    }
}
