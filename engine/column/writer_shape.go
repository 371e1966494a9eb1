package column

// The values of a Type.
var (
	stringType, numberType, booleanType = []byte("string"), []byte("number"), []byte("boolean")
	arrayType, objectType               = []byte("array"), []byte("object")
)

// Array follows Opaque for an array.
func (w *Writer) Array(row, length int) {
	switch w.field.Kind {
	case Size:
		w.Column.PutNumber(row, float64(length))
	case Type:
		w.Column.PutText(row, arrayType)
	}
}

// other writes a value that the column's kind cannot hold, and that was sent with the given type.
func (w *Writer) other(row int, sent []byte) {
	if w.field.Kind == Type {
		w.Column.PutText(row, sent)
	} else {
		w.Opaque(row)
	}
}
