package pairs

type ID int

func (id ID) String() string { return "" } // want `ParseID seems to undo ID.String`

func ParseID(s string) (ID, error) { return 0, nil }

type Codec struct{}

func (c Codec) Encode(b []byte) string { return "" } // want `Decode seems to undo Codec.Encode`

func (c Codec) Decode(s string) ([]byte, error) { return nil, nil }

func Encrypt(key, text []byte) []byte { return nil } // want `Decrypt seems to undo Encrypt`

func Decrypt(key, secret []byte) ([]byte, bool) { return nil, true }

func FormatBase(n, base int) string { return "" } // want `ParseBase seems to undo FormatBase`

func ParseBase(s string, base int) (int, error) { return 0, nil }

//nprog:inverse Unquote
func Quote(s string) string { return s }

func Unquote(s string) string { return s }

func Pack(n int) []byte { return nil }

func Unpack(name string) bool { return false }
