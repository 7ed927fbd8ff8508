package effects

import (
	"path"
	"strings"
)

type class int

const (
	harmful    class = iota
	ambient          // harmless, but its result depends on more than its arguments
	reflective       // harmless, but it can call any method
	pure
)

// classify judges a symbol of the standard library. What the table does not know is harmful.
func classify(s symbol) class {
	is := func(patterns string) bool {
		for pattern := range strings.FieldsSeq(patterns) {
			if matched, _ := path.Match(pattern, s.name); matched {
				return true
			}
		}
		return false
	}
	rule := ruleFor(s.pkg)
	switch {
	case is(rule.pure) || is("Err* *Error.* Errno.*"):
		return pure
	case is(rule.harmful):
		return harmful
	case is(rule.ambient):
		return ambient
	case is(rule.reflective):
		return reflective
	}
	return rule.otherwise
}

// halts reports whether a harmful function does no more than end the process or sleep.
func halts(s symbol) bool {
	name := s.pkg + "." + strings.TrimPrefix(s.name, "Logger.")
	return name == "os.Exit" || name == "time.Sleep" || strings.HasPrefix(name, "log.Fatal")
}

// A rule holds patterns of names for each class, tried in the order of its fields.
type rule struct {
	pure, harmful, ambient, reflective string
	otherwise                          class
}

func ruleFor(pkg string) rule {
	switch pkg {
	case "os":
		return rule{
			pure:    "Is[EPT]* IsNotExist Expand NewSyscallError Stdout Stderr",
			ambient: "Getenv LookupEnv ExpandEnv Environ Args Get*id Getwd Hostname TempDir User*Dir Path*Separator IsPathSeparator DevNull",
		}
	case "net":
		return rule{pure: "Parse* IP.* IPv[46]* IPMask.* IPNet.* CIDRMask SplitHostPort JoinHostPort HardwareAddr.* *Addr.String *Addr.Network"}
	case "net/http":
		return rule{pure: `StatusText CanonicalHeaderKey DetectContentType Parse* Header.* Cookie.* NewRequest* NoBody NotFound* Redirect* SetCookie
			HandlerFunc.* NewServeMux ServeMux.* StripPrefix MaxBytesReader NewResponseController ResponseController.* Request.*Context Request.Clone
			Request.*Cookie* Request.*BasicAuth Request.UserAgent Request.Referer Request.ProtoAtLeast Request.*PathValue Request.ParseForm Request.*FormValue`}
	case "net/textproto":
		return rule{harmful: "Dial", otherwise: pure}
	case "io/ioutil":
		return rule{pure: "ReadAll NopCloser Discard"}
	case "path/filepath":
		return rule{harmful: "EvalSymlinks Glob Walk*", otherwise: ambient}
	case "fmt":
		return rule{harmful: "Scan*", otherwise: pure}
	case "log":
		return rule{harmful: "Fatal* Logger.Fatal*", otherwise: pure}
	case "time":
		return rule{harmful: "Sleep After Tick", ambient: "Now Since Until Local LoadLocation Time.Local Unix UnixM* New* AfterFunc", otherwise: pure}
	case "runtime":
		return rule{pure: "KeepAlive Gosched GC SetFinalizer AddCleanup Callers CallersFrames FuncForPC Frames.* Func.*", harmful: "Goexit Breakpoint", otherwise: ambient}
	case "runtime/debug":
		return rule{ambient: "Stack ReadBuildInfo"}
	case "math/rand", "math/rand/v2":
		return rule{pure: "New* *.*", otherwise: ambient}
	case "crypto/rand", "hash/maphash":
		return rule{otherwise: ambient}
	case "crypto/tls":
		return rule{pure: "CipherSuite* VersionName"}
	case "crypto/x509":
		return rule{harmful: "SystemCertPool Certificate.Verify", otherwise: pure}
	case "mime":
		return rule{ambient: "TypeByExtension ExtensionsByType", otherwise: pure}
	case "mime/multipart":
		return rule{harmful: "Reader.ReadForm Form.* FileHeader.Open", otherwise: pure}
	case "archive/zip":
		return rule{harmful: "OpenReader", otherwise: pure}
	case "go/parser":
		return rule{pure: "ParseExpr"}
	case "reflect":
		return rule{reflective: "Value.Method*", otherwise: pure}
	case "text/template", "html/template":
		return rule{harmful: "*ParseFiles *ParseGlob", reflective: "Template.Execute*", otherwise: pure}
	case "flag":
		return rule{pure: "Lookup"}
	}
	const computing = `archive/* bufio bytes cmp compress/* container/* context crypto crypto/* database/sql/driver embed
		encoding encoding/* errors go/ast go/build/constraint go/constant go/doc/comment go/format go/printer go/scanner go/token go/types
		go/version hash hash/* html image image/* image/color/* index/* io io/fs iter log/slog maps math math/* mime/* net/mail net/netip
		net/url path regexp regexp/* slices sort strconv strings structs sync sync/* text/* text/template/* unicode unicode/* unique unsafe weak`
	for pattern := range strings.FieldsSeq(computing) {
		if matched, _ := path.Match(pattern, pkg); matched {
			return rule{otherwise: pure}
		}
	}
	return rule{}
}

// implicitMethods lists what the standard library calls on a value that it was given as any, or looks for on another interface.
func implicitMethods() []string {
	return strings.Fields(`Error String GoString Format Is As Unwrap LogValue IsZero ReadFrom WriteTo WriteString WriteByte ReadByte ReadRune
		MarshalJSON UnmarshalJSON MarshalText UnmarshalText AppendText MarshalBinary UnmarshalBinary MarshalXML UnmarshalXML GobEncode GobDecode Scan`)
}
