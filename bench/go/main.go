// Command go times the steps that patch-operator's webhook takes for a merge patch.
// bench/native gives it its input and reads its output.
//
// It leaves out the client that patch-operator builds for a lookup, and the final diff, which is
// the host's work under Kubewarden.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"text/template"
	"time"

	"github.com/Masterminds/sprig"
	jsonpatch "github.com/evanphx/json-patch"
	"sigs.k8s.io/yaml"
)

const patchAnnotation = "redhat-cop.redhat.io/patch"

type input struct {
	Payload json.RawMessage `json:"payload"`
	// LookedUp is the answer to any lookup.
	LookedUp json.RawMessage `json:"lookedUp"`
	Runs     int             `json:"runs"`
}

type output struct {
	Object      json.RawMessage `json:"object"`
	Nanoseconds []int64         `json:"nanoseconds"`
}

func main() {
	var in input
	check(json.NewDecoder(os.Stdin).Decode(&in))
	var out output
	for run := 0; run < in.Runs; run++ {
		started := time.Now()
		out.Object = admit(in.Payload, in.LookedUp)
		out.Nanoseconds = append(out.Nanoseconds, time.Since(started).Nanoseconds())
	}
	check(json.NewEncoder(os.Stdout).Encode(out))
}

// admit returns the request's object with its annotation's patch applied.
func admit(payload, lookedUp []byte) []byte {
	var review struct {
		Request struct{ Object json.RawMessage }
	}
	check(json.Unmarshal(payload, &review))
	patch, err := yaml.YAMLToJSON(render(decode(review.Request.Object), lookedUp))
	check(err)
	patched, err := jsonpatch.MergePatch(review.Request.Object, patch)
	check(err)
	return patched
}

func render(object map[string]any, lookedUp []byte) []byte {
	functions := sprig.HermeticTxtFuncMap()
	functions["lookup"] = func(apiVersion, kind, namespace, name string) map[string]any {
		return decode(lookedUp)
	}
	annotations := object["metadata"].(map[string]any)["annotations"].(map[string]any)
	parsed, err := template.New("patch").Funcs(functions).Parse(annotations[patchAnnotation].(string))
	check(err)
	var rendered bytes.Buffer
	check(parsed.Execute(&rendered, object))
	return rendered.Bytes()
}

func decode(text []byte) (object map[string]any) {
	check(json.Unmarshal(text, &object))
	return object
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
