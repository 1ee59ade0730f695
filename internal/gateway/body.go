package gateway

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// maxBody bounds a request, before and after decompression, and a reply.
const maxBody = 64 << 20

var errTooLarge = fmt.Errorf("the body is larger than %d MiB", maxBody>>20)

// readBody returns a request's body, decompressed. The provider gets these same bytes, so it sees what was screened.
func readBody(r *http.Request) ([]byte, error) {
	if r.ContentLength > maxBody {
		return nil, errTooLarge
	}
	body := io.LimitReader(r.Body, maxBody+1)
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "zstd":
		decoder, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBody))
		if err != nil {
			return nil, err
		}
		defer decoder.Close()
		body = decoder
	default:
		return nil, fmt.Errorf("the content encoding %.20q is not served", encoding)
	}
	return readAtMost(body, r.ContentLength)
}

func readAtMost(r io.Reader, expected int64) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(expected, 0), maxBody)+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(r, maxBody+1)); err != nil {
		return nil, err
	}
	if buffer.Len() > maxBody {
		return nil, errTooLarge
	}
	return buffer.Bytes(), nil
}
