// Shipping is an example for nprog-gen shadow http: a server that quotes postage.
// It has a bug, and tests that pass all the same.
package main

import (
	"crypto/rand"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strconv"
	"time"
)

// postage returns the price of a parcel in cents: 490 up to 2 kg, and 150 more for each kilogram that is begun after that.
func postage(grams int) int {
	price := 490
	if grams > 2000 {
		price += 150 * ((grams-2000)/1000 + 1)
	}
	return price
}

func quote(w http.ResponseWriter, r *http.Request) {
	grams, err := strconv.Atoi(r.FormValue("grams"))
	if err != nil || grams <= 0 {
		http.Error(w, "grams must be a positive number", http.StatusBadRequest)
		return
	}
	// The id and the time are new in each response, so a comparison has to see past them.
	_ = json.NewEncoder(w).Encode(struct {
		ID    string    `json:"id"`
		At    time.Time `json:"at"`
		Cents int       `json:"cents"`
	}{rand.Text(), time.Now(), postage(grams)})
}

func main() {
	http.HandleFunc("/quote", quote)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
