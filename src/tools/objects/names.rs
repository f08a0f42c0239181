//! What people call the objects that soups most often leave in Life.

const NAMES: [(&str, &str); 35] = [
    ("xs4_33", "block"),
    ("xp2_7", "blinker"),
    ("xs6_696", "beehive"),
    ("xq4_153", "glider"),
    ("xs7_2596", "loaf"),
    ("xs5_253", "boat"),
    ("xs6_356", "ship"),
    ("xs4_252", "tub"),
    ("xs8_6996", "pond"),
    ("xs7_25ac", "long boat"),
    ("xp2_7e", "toad"),
    ("xs12_g8o653z11", "ship-tie"),
    ("xp2_318c", "beacon"),
    ("xs6_25a4", "barge"),
    ("xs14_g88m952z121", "half-bakery"),
    ("xs8_69ic", "mango"),
    ("xs7_178c", "eater 1"),
    ("xq4_6frc", "lightweight spaceship"),
    ("xs8_25ak8", "long barge"),
    ("xs6_39c", "aircraft carrier"),
    ("xp3_co9nas0san9oczgoldlo0oldlogz1047210127401", "pulsar"),
    ("xs14_69bqic", "paperclip"),
    ("xq4_27dee6", "middleweight spaceship"),
    ("xs8_35ac", "long ship"),
    ("xs9_31ego", "integral sign"),
    ("xs8_3pm", "shillelagh"),
    ("xs10_g8o652z01", "boat-tie"),
    ("xs6_bd", "snake"),
    ("xs14_g88b96z123", "big S"),
    ("xs16_g88m996z1221", "bipond"),
    ("xq4_27deee6", "heavyweight spaceship"),
    ("xs9_4aar", "hat"),
    ("xp15_4r4z4r4", "pentadecathlon"),
    ("xp2_2a54", "clock"),
    ("xp8_gk2gb3z11", "figure eight"),
];

pub fn common_name(apgcode: &str) -> Option<&'static str> {
    NAMES.iter().find(|(code, _)| *code == apgcode).map(|&(_, name)| name)
}
