task: clrs_text
class: !function clrs_data._harnesses._lm_eval.ClrsText
