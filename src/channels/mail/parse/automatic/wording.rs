//! How the text of a responder differs from that of a person who writes about the same things.

use crate::platform::phrases::Phrases;

pub static ABSENCE: Phrases = Phrases::new(
    "out of office|out of the office|out-of-office|away from the office|away from my|i am away|i'm away|\
    currently away|on vacation|on holiday|on leave|annual leave|parental leave|maternity leave|abwesen|\
    nicht im büro|außer haus|im urlaub|absence|absent|en congé|hors du bureau|fuera de la oficina|ausente|\
    de vacaciones|fora do escritório|de férias|fuori sede|fuori ufficio|assente|afwezig|niet aanwezig|frånvar|\
    på semester|fravær|ikke til stede|på ferie|poissa|lomalla|poza biurem|nieobecn|na urlopie|mimo kancelář|\
    házon kívül|ofis dışında|вне офиса|нет на месте|в отпуске|不在|休暇|休假|부재",
);
/// What an absence note says, and a person who mentions their holiday does not.
static FORMULAS: Phrases = Phrases::new(
    "thank you for your e|thanks for your e|thank you for your m|thanks for your m|for urgent|is urgent|\
    urgent matters|immediate assistance|limited access|no access to|my return|when i return|in my absence|\
    please contact|will respond|will reply|get back to you|wenden sie sich|veuillez contacter|\
    will not return until|für ihre nachricht|für ihre e-mail|dringenden fällen|meiner rückkehr|nicht weitergeleitet|\
    pour votre message|cas d'urgence|mon retour|por su mensaje|asuntos urgentes|mi regreso|assuntos urgentes|\
    per urgenze|mio rientro|dringende zaken|brådskande|sprawach pilnych|срочным вопросам|お急ぎ|紧急",
);
static RETURNS: Phrases =
    Phrases::new(" until | back on | back in | return| bis | zurück| jusqu| hasta | até | fino a| tot | до ");
/// A responder has no business of its own with us.
static REQUESTS: Phrases = Phrases::new(
    "my order|my deliver|my parcel|my package|my account|my subscription|my booking|please hold|please pause|\
    please cancel|please ship|please deliver|contact me|not work|\
    meine bestellung|meine lieferung|mein paket|mein abo|\
    ma commande|ma livraison|mon colis|mon abonnement|mi pedido|mio ordine|mijn bestelling|мой заказ",
);
static DECLARATIONS: Phrases = Phrases::new(
    "this is an automatic reply|this is an automated reply|this is an automatic response|\
    this is an automated response|this is an auto-re|this is an auto re|this is an autore|\
    this is an automatic acknowledg|this is an automated acknowledg|\
    dies ist eine automatische antwort|ceci est une réponse automatique|esta es una respuesta automática|\
    esta é uma resposta automática|questa è una risposta automatica|dit is een automatisch antwoord|\
    это автоматический ответ",
);
/// A contact form says these too.
static SELF_DESCRIPTIONS: Phrases = Phrases::new(
    "this is an automat|email was automatically gen|message was automatically gen|was generated automatically|\
    dies ist eine automatisch|wurde automatisch erstellt|wurde automatisch erzeugt|wurde automatisch generiert|\
    ceci est un message automatique|es un mensaje automático|è un messaggio automatico",
);

pub fn is_absence_note(text: &str) -> bool {
    ABSENCE.occur_in(text) && FORMULAS.occur_in(text) && !wants_something(text)
}

/// Less than an absence note: a customer may well say how long they are away.
pub fn tells_of_return(text: &str) -> bool {
    ABSENCE.occur_in(text) && RETURNS.occur_in(text) && !wants_something(text)
}

pub fn is_stock_answer(text: &str) -> bool {
    (FORMULAS.occur_in(text) && !wants_something(text)) || tells_of_return(text)
}

pub fn declares_auto_reply(text: &str) -> bool {
    DECLARATIONS.occur_in(text)
}

pub fn declares_program(text: &str) -> bool {
    SELF_DESCRIPTIONS.occur_in(text) && !wants_something(text)
}

/// A question mark inside a word is that of a link.
pub fn asks(text: &str) -> bool {
    text.split(' ').any(|word| word.ends_with(['?', '？']))
}

fn wants_something(text: &str) -> bool {
    asks(text) || REQUESTS.occur_in(text)
}
